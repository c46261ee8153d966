//! The plain manifests in `k8s/`.

use integration_tests::kafka;
use serde_json::json;

use crate::cluster::{Namespace, items, text};
use crate::kubelet::Pod;
use crate::stream::Stream;

const TOKEN: [(&str, &str); 1] = [("admin", "a-token-from-the-user\n")];

#[test]
fn the_base_applies_and_holds_no_token() {
    let namespace = Namespace::new();
    namespace.kubectl(&["apply", "--kustomize", "k8s/base"]);
    assert!(namespace.all("secrets").is_empty());
    namespace.put_secret("laneswitch-tokens", &TOKEN);
    let template = namespace.template("deployment/laneswitch");
    namespace.admit(&template);
    Pod::new(&namespace, &template).check_offline().expect(0, &["is valid"]);
}

#[test]
fn the_job_of_the_flink_example_switches_once_however_often_it_runs() {
    let (namespace, mut stream) = (Namespace::new(), Stream::new("orders"));
    namespace.put_secret("laneswitch-tokens", &TOKEN);
    // The sample jobs stand in for Flink's, and have groups of their own.
    let changes =
        [("kafka:9092", kafka::address()), ("scorer-v1", "orders.blue.job"), ("scorer-v2", "orders.green.job")];
    let example = namespace.kubectl(&["kustomize", "k8s/flink"]);
    namespace.apply(&changes.iter().fold(example, |example, (from, to)| example.replace(from, to)));
    for lane in ["blue", "green"] {
        let flink = namespace.get(&format!("flinkdeployment/scorer-{lane}"));
        for (option, part) in [("input", "in"), ("output", "out"), ("group", "job")] {
            let argument = json!(format!("--{option}=orders.{lane}.{part}"));
            assert!(items(&flink["spec"]["job"]["args"]).contains(&argument), "{lane} lacks {argument}");
        }
    }
    let template = namespace.template("deployment/laneswitch");
    let replica = Pod::start(&namespace, &template);
    stream.start();

    namespace.kubectl(&["apply", "--kustomize", "k8s/flink/switch"]);
    let job = &namespace.all("jobs")[0]["spec"]["template"];
    namespace.admit(job);
    assert_eq!(job["spec"]["containers"][0]["image"], template["spec"]["containers"][0]["image"]);
    for _ in 0..2 {
        Pod::new(&namespace, job).complete(&replica).expect(0, &["from blue to green", "completed"]);
    }
    let history: serde_json::Value = replica.exec(&["history", "orders", "--json"]).stdout.parse().unwrap();
    assert_eq!(items(&history["switches"]).iter().map(|switch| text(&switch["actor"])).collect::<Vec<_>>(), ["admin"]);
    stream.require_one_clean_switch();
}
