from django.urls import reverse

# A page, as the name of its URL pattern and then its arguments.
Route = list[str]


def route_to(name: str, *arguments: object) -> Route:
    return [name, *map(str, arguments)]


def url_of(route: Route) -> str:
    return reverse(route[0], args=route[1:])
