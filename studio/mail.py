import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send(template: str, to: str, context: dict[str, Any]) -> bool:
    """Whether a mail server took it. The template's first paragraph is the subject."""
    if not settings.MAILERS:
        return False
    subject, body = render_to_string(f"mail/{template}.txt", context).split("\n\n", 1)
    try:
        send_mail(" ".join(subject.split()), body, None, [to])
    except (OSError, ValueError) as error:
        logger.error("Mail could not be sent: %s", error)
        return False
    return True
