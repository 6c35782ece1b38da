"""Any HTTP endpoint. The signature covers the time too, so that a request cannot be replayed."""

import hmac
import json
import time

from policyhub.exports import posting
from policyhub.reports.ocsf import Record

LABEL = "Signed webhook"
PATH = "/"
NEEDS_SECRET, SENDS_SECRET = True, False


def send(url: str, secret: str, records: list[Record]) -> int:
    body, now = json.dumps({"records": records}).encode(), str(int(time.time()))
    signature = hmac.new(secret.encode(), f"{now}.".encode() + body, "sha256").hexdigest()
    posting.post(
        url, body, {"Policyhub-Timestamp": now, "Policyhub-Signature": f"sha256={signature}"}
    )
    return 0
