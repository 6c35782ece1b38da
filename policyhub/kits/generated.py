"""The files of a kit that hold this server's settings. They are data, so no script is edited."""

import json
import plistlib
import uuid

DOMAIN = "com.policyhub.agent"

Config = dict[str, str]


def settings(config: Config) -> bytes:
    return json.dumps(config, indent=2).encode() + b"\n"


def profile(config: Config) -> bytes:
    """The settings, and a rule that keeps users from switching the daemon off."""
    rule = {"RuleType": "Label", "RuleValue": DOMAIN, "Comment": "The policyhub client"}
    content = [
        _payload(DOMAIN, "settings", "policyhub settings") | config,
        _payload("com.apple.servicemanagement", "daemon", "policyhub daemon") | {"Rules": [rule]},
    ]
    whole = {"PayloadScope": "System", "PayloadRemovalDisallowed": True, "PayloadContent": content}
    return plistlib.dumps(_payload("Configuration", "profile", "policyhub") | whole)


def _payload(kind: str, part: str, name: str) -> dict[str, object]:
    # The same identifiers in every kit, so that a new profile replaces the old one.
    identifier = f"{DOMAIN}.{part}"
    return {
        "PayloadType": kind,
        "PayloadIdentifier": identifier,
        "PayloadUUID": str(uuid.uuid5(uuid.NAMESPACE_DNS, identifier)).upper(),
        "PayloadDisplayName": name,
        "PayloadVersion": 1,
    }


def compliance_rules(config: Config) -> bytes:
    """For Intune's custom compliance, beside compliance.ps1."""
    advice = {
        "Language": "en_US",
        "Title": "The policyhub client is not working",
        "Description": "Run policyhub-agent doctor, or ask your IT team.",
    }
    rule = {
        "SettingName": "PolicyhubHealth",
        "Operator": "IsEquals",
        "DataType": "String",
        "Operand": "ok",
        "MoreInfoUrl": config["server"],
        "RemediationStrings": [advice],
    }
    return json.dumps({"Rules": [rule]}, indent=2).encode()
