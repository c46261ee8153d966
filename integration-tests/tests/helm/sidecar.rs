//! The container and volumes that the chart lends to the pod of the chart in `parent/`.

use std::fs;

use integration_tests::{kafka, tools, until};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cluster::{CHART, Namespace, helm, items};
use crate::kubelet::Pod;
use crate::stream::Stream;

/// With the packaged chart as its dependency.
fn parent() -> TempDir {
    let (folder, source) = (TempDir::new().unwrap(), tools::root().join("integration-tests/tests/helm/parent"));
    fs::create_dir(folder.path().join("templates")).unwrap();
    for file in ["Chart.yaml", "values.yaml", "templates/deployment.yaml"] {
        fs::copy(source.join(file), folder.path().join(file)).unwrap();
    }
    helm(&["package", CHART, "--destination", folder.path().join("charts").to_str().unwrap()]).expect(0, &[]);
    folder
}

#[test]
fn a_sidecar_keeps_to_loopback_unless_asked_and_switches_cleanly() {
    let (namespace, parent, mut stream) = (Namespace::new(), parent(), Stream::new(&kafka::unique()));
    let mut values = json!({ "laneswitch": { "config": stream.config() } });
    let deploy = |values: &Value| {
        namespace.deploy_with(&["shop", parent.path().to_str().unwrap()], values);
        let workloads = namespace.all("deployments,services,poddisruptionbudgets");
        assert_eq!(workloads.len(), 1, "there should be only the parent's Deployment");
        namespace.admit(&workloads[0]["spec"]["template"]);
        workloads[0]["spec"]["template"].clone()
    };

    let native = deploy(&values);
    let container = &native["spec"]["initContainers"][0];
    assert_eq!(container["restartPolicy"], "Always");
    assert!(["ports", "livenessProbe", "readinessProbe"].iter().all(|key| container[key].is_null()), "{container}");
    let pod = Pod::launch(&namespace, &native);
    assert!(pod.listens.unwrap().ip().is_loopback());
    until("the pipeline does not start", || pod.exec(&["status"]).stdout.contains("attached"));
    pod.exec_as("", &["status"]).expect(1, &["needs a token"]);
    stream.start();

    values["laneswitch"]["sidecar"] = json!({ "native": false });
    values["laneswitch"]["api"] = json!({ "address": "0.0.0.0" });
    let plain = deploy(&values);
    assert_ne!(plain["metadata"]["annotations"], native["metadata"]["annotations"]);
    assert_eq!(items(&plain["spec"]["containers"]).len(), 2);
    let next = Pod::launch(&namespace, &plain);
    assert_eq!(next.probe("livenessProbe"), 200);
    until("the pipeline does not start", || next.exec(&["status"]).stdout.contains("attached"));
    pod.terminate();
    next.exec(&["switch", &stream.name, "green"]).expect(0, &["completed"]);
    stream.require_one_clean_switch();
}

#[test]
fn the_template_refuses_to_run_beside_the_charts_own_deployment() {
    let pipeline = json!({ "source": "a", "sink": "b", "initial_lane": "c", "lanes": { "c": { "group": "d" } } });
    let config = json!({ "kafka": { "brokers": "kafka:9092" }, "pipelines": { "a": pipeline } });
    let values = json!({ "laneswitch": { "mode": "deployment", "config": config } }).to_string();
    helm(&["template", parent().path().to_str().unwrap(), "--set-json", &values]).expect(1, &["needs `mode: sidecar`"]);
}
