//! The real binary, started as the chart's Deployment would have it.

use std::collections::BTreeMap;
use std::net::TcpListener;

use integration_tests::{kafka, until};
use serde_json::json;

use crate::certificates::Identity;
use crate::cluster::{CHART, MINIMAL, Namespace, selects, text};
use crate::kubelet::Pod;
use crate::stream::Stream;

/// Runs `helm test` and each pod that it makes. Gives Helm's exit code, and the output of each command.
fn helm_test(namespace: &Namespace, server: &Pod) -> (Option<i32>, BTreeMap<String, String>) {
    let (selector, mut said) = (namespace.get("service/laneswitch")["spec"]["selector"].take(), BTreeMap::new());
    let code = std::thread::scope(|scope| {
        let helm = scope.spawn(|| namespace.helm(&["test", "laneswitch", "--timeout", "90s"]));
        until("helm test does not end", || {
            for pod in namespace.all("pods").iter().filter(|pod| pod["status"]["phase"] == "Pending") {
                assert!(!selects(&selector, &pod["metadata"]["labels"]), "the Service would send requests to a test");
                let ran = Pod::new(namespace, pod).complete(server);
                let status = json!({ "status": { "phase": if ran.code == Some(0) { "Succeeded" } else { "Failed" } } });
                let name = text(&pod["metadata"]["name"]);
                namespace.kubectl(&["patch", "pod", name, "--subresource=status", "--patch", &status.to_string()]);
                said.insert(text(&pod["spec"]["containers"][0]["args"][0]).into(), ran.stdout + &ran.stderr);
            }
            helm.is_finished()
        });
        helm.join().unwrap().code
    });
    (code, said)
}

#[test]
fn a_release_with_tls_passes_its_test_follows_changes_and_switches_cleanly() {
    let (namespace, mut stream) = (Namespace::new(), Stream::new(&kafka::unique()));
    let (name, authority) = (stream.name.clone(), Identity::authority());
    let identity = authority.issue("laneswitch");
    let [ca, certificate, key] = [&authority.certificate_pem(), &identity.certificate_pem(), &identity.key_pem()];
    namespace.put_secret("api-tls", &[("ca.crt", ca), ("tls.crt", certificate), ("tls.key", key)]);
    namespace.put_secret("on-call", &[("token", "the-viewer's-first-token\n")]);
    namespace.put_secret("build", &[("revision", "from-a-secret")]);
    let viewer = json!({ "name": "on-call", "role": "viewer", "secret": { "name": "on-call", "key": "token" } });
    let mut values = json!({
        "config": stream.config(),
        "secrets": ["build"],
        "api": { "tls": { "secretName": "api-tls" }, "tokens": [{ "name": "admin", "role": "operator" }, viewer] },
        "service": { "port": 443 },
    });
    namespace.deploy_with(&["laneswitch", CHART], &values);
    let template = namespace.template("deployment/laneswitch");
    let mut pod = Pod::start(&namespace, &template);
    assert_eq!(pod.probe("livenessProbe"), 200);
    stream.start();

    let (code, said) = helm_test(&namespace, &pod);
    assert!(
        code == Some(0) && said["check"].contains("fits the cluster") && said["status"].contains("serving"),
        "{said:?}"
    );
    pod.exec_as("", &["status"]).expect(1, &["needs a token"]);
    pod.exec_as("the-viewer's-first-token", &["switch", &name, "green"]).expect(1, &["on-call is a viewer"]);

    let lanes = format!("/config/pipelines/{name}/lanes");
    values.pointer_mut(&lanes).unwrap()["green"]["revision"] = json!("${file:/etc/laneswitch/secrets/build/revision}");
    namespace.deploy_with(&["laneswitch", CHART], &values);
    assert_eq!(namespace.template("deployment/laneswitch"), template);
    pod.sync();
    until("the file is not reloaded", || pod.exec(&["status"]).stdout.contains("from-a-secret"));

    namespace.put_secret("on-call", &[("token", "the-viewer's-second-token")]);
    pod.sync();
    until("the token is not replaced", || pod.exec_as("the-viewer's-second-token", &["status"]).code == Some(0));
    pod.exec_as("the-viewer's-first-token", &["status"]).expect(1, &["the token is not known"]);

    // A rollout.
    let next = Pod::start(&namespace, &template);
    pod.terminate();
    next.exec(&["switch", &name, "green"]).expect(0, &["from blue to green", "completed"]);
    stream.require_one_clean_switch();

    // An upgrade succeeds with a file that the replicas refuse, so this is how to find out.
    values.pointer_mut(&lanes).unwrap()["green"]["group"] = json!("another");
    namespace.deploy_with(&["laneswitch", CHART], &values);
    let (code, said) = helm_test(&namespace, &next);
    assert!(code == Some(1) && said["check"].contains("lanes.green"), "{said:?}");
}

#[test]
fn without_kafka_a_replica_is_alive_and_not_ready_and_gives_the_cause() {
    let (namespace, silent) = (Namespace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    namespace.deploy(MINIMAL, &json!({ "config": { "kafka": { "brokers": silent.local_addr().unwrap() } } }));
    let pod = Pod::launch(&namespace, &namespace.template("deployment/laneswitch"));
    assert_eq!([pod.probe("livenessProbe"), pod.probe("readinessProbe")], [200, 503]);
    pod.exec(&["status"]).expect(0, &["orders: pending", "problem:"]);
}
