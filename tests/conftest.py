"""Keeps every test on loopback with vendors' telemetry off, and Hypothesis repeatable."""

import ipaddress
import os
import sys

from hypothesis import HealthCheck, settings

# Set before any framework is imported, and inherited by subprocesses.
os.environ.update(
    ANONYMIZED_TELEMETRY="False",
    AWS_ACCESS_KEY_ID="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SECRET_ACCESS_KEY="test",
    CREWAI_DISABLE_TELEMETRY="true",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DO_NOT_TRACK="1",
    HAYSTACK_TELEMETRY_ENABLED="False",
    HF_HUB_OFFLINE="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    NO_GCE_CHECK="true",
    NO_PROXY="127.0.0.1,localhost",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    RAGAS_DO_NOT_TRACK="true",
    SCARF_NO_ANALYTICS="true",
)
os.environ.pop("DRAGOMAN_PREFER", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def is_loopback(host):
    if host in (None, "", "localhost", b"localhost"):
        return True
    try:
        return ipaddress.ip_address(host.decode() if isinstance(host, bytes) else host).is_loopback
    except ValueError:
        return False


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not is_loopback(host):
        raise OSError(f"tests reach loopback only, not {host!r}")


sys.addaudithook(refuse_other_hosts)
