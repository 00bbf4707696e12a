import re
import zlib


def test_the_address_of_an_asset_changes_with_its_content(workspace, client):
    assets = re.findall(r'"(/static/[^"?]+)\?v=(\w+)"', client.get("/sign-in/").text)
    assert "/static/requests.js" in dict(assets)
    for path, version in assets:
        assert int(version, 16) == zlib.crc32(client.get(f"{path}?v={version}").getvalue())
