"""The compose file's own commands and settings, run as plain processes."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from benchmarks.cluster import Cluster, clean_environment
from graphshift.cli.service import serve
from graphshift.jobs.settings import Settings
from tests.service.rig import EXAMPLE, Rig

ROOT = Path(__file__).parents[2]


def compose_config(folder, **secrets):
    """In a folder of its own, where no .env file fills in a secret."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    environment = {k: v for k, v in clean_environment().items() if not k.startswith("REDIS_")}
    return subprocess.run(
        [*compose, "config"], cwd=folder, env=environment | secrets, capture_output=True, text=True
    )


@pytest.mark.parametrize("missing", ["GRAPHSHIFT_API_KEYS", "REDIS_PASSWORD"])
def test_compose_has_no_default_secret(tmp_path, missing):
    given = {"GRAPHSHIFT_API_KEYS", "REDIS_PASSWORD"} - {missing}
    config = compose_config(tmp_path, **dict.fromkeys(given, "secret"))
    assert config.returncode != 0
    assert missing in config.stderr or "set it to" in config.stderr


def test_the_commands_of_compose_run_a_job(tmp_path, dead_proxy):
    cluster = Cluster("redis", tmp_path)
    config = compose_config(
        tmp_path, GRAPHSHIFT_API_KEYS="lab-key", REDIS_PASSWORD=cluster.password
    )
    assert config.returncode == 0, config.stderr
    services = yaml.safe_load(config.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]

    def settings(service):
        """Its environment, with only the addresses changed."""
        values = services[service]["environment"]
        assert values["GRAPHSHIFT_REDIS"] == f"redis://:{cluster.password}@redis:6379/0"
        named = {k.removeprefix("GRAPHSHIFT_").lower(): v for k, v in values.items() if v}
        return named | {"redis": cluster.redis_url}

    try:
        cluster.start_redis(*services["redis"]["command"][1:])
        redis = cluster.redis_client.config_get("*")
        assert (redis["appendonly"], redis["maxmemory-policy"]) == ("yes", "noeviction")
        cluster.spawn(services["worker"]["command"], **settings("worker"))
        cluster.start_api(services["api"]["command"], **settings("api"))
        cluster.http.headers["Authorization"] = "Bearer lab-key"
        job = cluster.http.post("/v1/jobs", json=EXAMPLE).json()
        assert cluster.wait(job["id"])["status"] == "succeeded"

        dockerfile = (ROOT / "Dockerfile").read_text()
        assert re.search(r"^USER [1-9]", dockerfile, re.M)
        _, *health_check = json.loads(re.search(r"^ +CMD (.*)", dockerfile, re.M)[1])
        port = clean_environment(GRAPHSHIFT_PORT=cluster.url.rpartition(":")[2], **dead_proxy)
        assert subprocess.run([sys.executable, *health_check], env=port).returncode == 0
    finally:
        cluster.close()


def test_the_port_variable_of_kubernetes_is_not_taken_for_a_port(monkeypatch):
    for value, port in [("tcp://127.0.0.1:80", Settings.port), ("8123", 8123)]:
        monkeypatch.setenv("GRAPHSHIFT_PORT", value)
        assert serve.make_context("serve", []).params["port"] == port


def test_a_new_service_counts_from_zero_and_outlives_its_terminal_under_nohup(tmp_path):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with Rig("sqlite", tmp_path, workers=1) as rig:
            metrics = rig.http.get("/metrics").text
            assert 'jobs_ended_total{status="failed"} 0' in metrics
            assert 'job_failures_total{code="worker_lost"} 0' in metrics
            for process in [rig.api, *rig.api.children(recursive=True)]:
                process.send_signal(signal.SIGHUP)
            rig.order().assert_succeeds_once(attempts=1)
            assert len(rig.events("worker ready")) == 1
    finally:
        signal.signal(signal.SIGHUP, inherited)
