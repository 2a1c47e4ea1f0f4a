"""The metric that Triton's autoscaler reads."""

import subprocess

import urllib3
import yaml

import platecount
from deploy.local.tools import HOST, PROMETHEUS
from platecount_common.roles import Role
from tests.deploy.manifests import ROOT, Manifests
from tests.support import plate

(RULE,) = yaml.safe_load((ROOT / "deploy/k8s/prometheus-adapter.yaml").read_text())["rules"][
    "custom"
]
WAITED, ANSWERED = RULE["seriesQuery"].partition("{")[0], "nv_inference_request_success"


def test_the_autoscaler_asks_for_what_the_adapter_makes_from_what_triton_tells(stack, tmp_path):
    scaler = Manifests.render("cpu", tmp_path).named("HorizontalPodAutoscaler")["triton"]
    assert [each["pods"]["metric"]["name"] for each in scaler["spec"]["metrics"]] == [
        RULE["name"]["as"]
    ]
    platecount.count(plate(), server=stack.address("gateway"), token=stack.token(Role.TECHNICIAN))
    url = f"http://{HOST}:{stack.triton_metrics_port}/metrics"
    page = urllib3.request("GET", url, headers={"connection": "close"}).data.decode()
    assert all(f"\n{name}{{" in page for name in (WAITED, ANSWERED))


def test_it_is_the_mean_wait_in_seconds_and_zero_for_an_idle_pod(tmp_path):
    query = RULE["metricsQuery"]
    for name, value in {"Series": WAITED, "GroupBy": "pod", "LabelMatchers": 'pod=~".+"'}.items():
        query = query.replace(f"<<.{name}>>", value)
    growth = {
        f'{WAITED}{{pod="busy"}}': 2_500_000,
        f'{ANSWERED}{{pod="busy"}}': 10,
        f'{WAITED}{{pod="idle"}}': 0,
        f'{ANSWERED}{{pod="idle"}}': 0,
    }
    expected = [{"labels": '{pod="busy"}', "value": 0.25}, {"labels": '{pod="idle"}', "value": 0}]
    case = {
        "interval": "15s",
        "input_series": [{"series": name, "values": f"0+{n}x20"} for name, n in growth.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "5m", "exp_samples": expected}],
    }
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": [case]}))
    subprocess.check_call([PROMETHEUS / "promtool", "test", "rules", tmp_path / "test.yaml"])
