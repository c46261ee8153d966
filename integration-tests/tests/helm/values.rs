//! What the chart accepts and refuses, with no cluster.

use std::fs;

use integration_tests::{binary, tools};

use crate::cluster::{CHART, MINIMAL, examples, file, helm};

#[test]
fn the_defaults_and_every_example_pass_a_strict_lint() {
    helm(&["lint", "--strict", CHART]).expect(0, &["0 chart(s) failed"]);
    for example in examples() {
        helm(&["lint", "--strict", CHART, "--values", &example]).expect(0, &["0 chart(s) failed"]);
    }
}

#[test]
fn the_chart_takes_every_sample_configuration_as_it_is_but_for_http() {
    for name in ["minimal", "autopilot", "full"] {
        let (text, mut section) = (fs::read_to_string(tools::root().join(format!("config/{name}.yaml"))).unwrap(), "");
        let mut values = "config:\n".to_string();
        for line in text.lines() {
            section = if line.starts_with(char::is_alphabetic) { line } else { section };
            values.extend((!section.starts_with("http:")).then(|| format!("  {line}\n")));
        }
        let values = file(&values);
        helm(&["template", CHART, "--values", values.path().to_str().unwrap()]).expect(0, &["kind: ConfigMap"]);
    }
}

#[test]
fn with_no_values_it_says_what_to_supply() {
    helm(&["template", CHART]).expect(1, &["config.kafka.brokers is missing", "config.pipelines is missing"]);
}

#[test]
fn a_mistake_is_refused_by_name() {
    for (setting, phrase) in [
        ("replicas=3", "'replicas' not allowed"),
        ("api.tls.secret=a", "'secret' not allowed"),
        ("api.insecure=yes", "/api/insecure"),
        ("api.tokens[0].name=ci,api.tokens[0].role=admin", "/api/tokens/0/role"),
        ("api.tokens[0].name=ci,api.tokens[0].role=viewer,api.tokens[0].token=hunter2", "'token' not allowed"),
        ("api.tokens[0].name=a b,api.tokens[0].role=viewer", "\"a b\" cannot be a key"),
        ("api.tokens[0].name=a,api.tokens[0].role=viewer,api.insecure=true", "Keep one"),
        ("api.tokens[0].name=a,api.tokens[0].role=viewer,api.tokens[1].name=a,api.tokens[1].role=viewer", "its own"),
        ("api.address=127.0.0.1", "api.address is on loopback"),
        ("config.pipelines.orders.lanes.blue.grup=a", "'grup' not allowed"),
        ("config.pipelines.orders.lanes.blue.revision=2", "blue/revision': got number"),
        ("config.pipelines.orders.lanes.green=null", "lanes/green': got null"),
        ("config.pipelines.orders.delivery=twice", "'exactly-once', 'at-least-once'"),
        ("config.http.insecure=true", "config.http is written by the chart"),
        ("config.pipelines.orders.initial_lane=red", "initial_lane is red, which is not among its lanes"),
        ("config.kafka.properties.a=/etc/laneswitch/secrets/login/ca.crt", "Add login to `secrets`"),
        (r"config.kafka.properties.sasl\.password=hunter2", "sasl.password would be in clear text"),
        ("config.schema_registry.url=http://a,config.schema_registry.token=hunter2", "token would be in clear text"),
        ("image.repository=laneswitch:1.0", "/image/repository"),
        ("terminationGracePeriodSeconds=20", "/terminationGracePeriodSeconds"),
        ("replicaCount=null", "missing property 'replicaCount'"),
        ("ingress.enabled=true", "ingress.host is missing"),
        ("mode=sidecar,serviceMonitor.enabled=true", "serviceMonitor.enabled needs the chart's own pods"),
        ("prometheusRule.enabled=true", "prometheusRule would match no series"),
        ("prometheusRule.enabled=true,serviceMonitor.enabled=true,prometheusRule.disabledAlerts={A}", "no alert A."),
        ("autoscaling.enabled=true,autoscaling.minReplicas=7", "minReplicas is above"),
        ("autoscaling.enabled=true,resources.requests=null", "resources.requests.cpu"),
    ] {
        helm(&["template", CHART, "--values", MINIMAL, "--set", setting]).expect(1, &[phrase]);
    }
}

#[test]
fn a_digest_pins_the_image() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let image = format!("image.repository=localhost:5000/laneswitch,image.tag=edge,image.digest={digest}");
    helm(&["template", CHART, "--values", MINIMAL, "--set", &image])
        .expect(0, &[&format!("image: \"localhost:5000/laneswitch:edge@{digest}\"")]);
}

#[test]
fn the_chart_and_the_example_have_the_version_of_the_binary() {
    let said = binary::run(binary::command().arg("--version")).stdout;
    let version = said.trim().strip_prefix("laneswitch ").unwrap();
    helm(&["show", "chart", CHART])
        .expect(0, &[&format!("\nversion: {version}\n"), &format!("appVersion: {version}\n")]);
    let job = fs::read_to_string(tools::root().join("k8s/flink/switch/kustomization.yaml")).unwrap();
    assert!(job.contains(&format!("newTag: {version} ")), "{job}");
}
