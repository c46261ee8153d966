//! Runs a pod's laneswitch container as a local process, with the volumes, variables and arguments that it declares.
//!
//! Only what a container would get from isolation is translated. Its mounts are in a folder of its own, it listens on
//! a free port of loopback, and the name of a Service leads to a pod that the Service selects.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use integration_tests::binary::{self, Ran};
use integration_tests::{Signal, eventually, kafka, until};
use rustix::process::{Pid, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::Uri;
use ureq::tls::{TlsConfig, TlsProvider};

use crate::cluster::{Namespace, decode, items, selects, text};

type Keys = BTreeMap<String, String>;

/// Dropping it kills the process, and shows its log if the test has failed.
pub struct Pod<'a> {
    namespace: &'a Namespace,
    template: Value,
    container: Value,
    root: TempDir,
    variables: Keys,
    /// Where its configuration has it listen.
    pub listens: Option<SocketAddr>,
    /// With the port that it really has.
    process: Option<(Child, u16)>,
}

impl<'a> Pod<'a> {
    /// Lays out the volumes and reads the variables, and starts nothing.
    pub fn new(namespace: &'a Namespace, template: &Value) -> Self {
        let mut containers = ["initContainers", "containers"].iter().flat_map(|list| items(&template["spec"][list]));
        let container = containers.find(|container| text(&container["image"]).contains("laneswitch:")).unwrap().clone();
        assert_eq!(container["command"], Value::Null, "the image has nothing but its entrypoint");
        let (template, root, variables) = (template.clone(), TempDir::new().unwrap(), Keys::new());
        let mut pod = Pod { namespace, template, container, root, variables, listens: None, process: None };
        let objects = namespace.all("configmaps,secrets");
        pod.mount(&objects);
        pod.read_variables(&objects);
        pod
    }

    /// Returns once it is ready.
    pub fn start(namespace: &'a Namespace, template: &Value) -> Self {
        let pod = Pod::launch(namespace, template);
        until("the pod is not ready", || pod.probe("readinessProbe") == 200);
        pod
    }

    /// Returns once it listens.
    pub fn launch(namespace: &'a Namespace, template: &Value) -> Self {
        let mut pod = Pod::new(namespace, template);
        let log = fs::File::create(pod.root.path().join("log")).unwrap();
        pod.process = Some((pod.command(&pod.args()).stderr(log).spawn().unwrap(), 0));
        let port = |line: &str| {
            let event: Value = serde_json::from_str(line).ok()?;
            Some(event["address"].as_str()?.parse::<SocketAddr>().ok()?.port())
        };
        let port = eventually(|| {
            assert_eq!(pod.process.as_mut().unwrap().0.try_wait().unwrap(), None, "the container has ended");
            pod.log().lines().find_map(port).ok_or("the container does not listen".into())
        });
        pod.process.as_mut().unwrap().1 = port;
        pod
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.root.path().join("log")).unwrap_or_default()
    }

    /// Brings the volumes up to date.
    pub fn sync(&mut self) {
        self.mount(&self.namespace.all("configmaps,secrets"));
    }

    /// Runs a container that ends by itself, and may call `server` through a Service.
    pub fn complete(&self, server: &Pod) -> Ran {
        binary::run(self.command(&self.args()).env("LANESWITCH_URL", self.route(server)))
    }

    /// As `kubectl exec -- laneswitch` does.
    pub fn exec(&self, args: &[&str]) -> Ran {
        binary::run(self.command(args).env("LANESWITCH_URL", self.route(self)))
    }

    /// The same, with another token.
    pub fn exec_as(&self, token: &str, args: &[&str]) -> Ran {
        binary::run(self.command(args).env("LANESWITCH_URL", self.route(self)).env("LANESWITCH_TOKEN", token))
    }

    pub fn check_offline(&self) -> Ran {
        binary::run(&mut self.command(&["check", "--offline"]))
    }

    /// Gives the status of the reply, which must come within the probe's timeout.
    pub fn probe(&self, probe: &str) -> u16 {
        let (timeout, get) = (&self.container[probe]["timeoutSeconds"], &self.container[probe]["httpGet"]);
        let (scheme, port) = (text(&get["scheme"]).to_lowercase(), self.reach(&get["port"]));
        // A kubelet does not verify certificates either.
        let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).disable_verification(true).build();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).tls_config(tls);
        let agent: ureq::Agent = config.timeout_global(timeout.as_u64().map(Duration::from_secs)).build().into();
        agent.get(format!("{scheme}://127.0.0.1:{port}{}", text(&get["path"]))).call().unwrap().status().as_u16()
    }

    /// Requires that it exits with 0, in what its hook leaves of the grace period.
    pub fn terminate(mut self) {
        let hook = self.container["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64().unwrap_or(0);
        let grace =
            Duration::from_secs(self.template["spec"]["terminationGracePeriodSeconds"].as_u64().unwrap() - hook);
        let (process, began) = (&mut self.process.as_mut().unwrap().0, Instant::now());
        kill_process(Pid::from_child(process), Signal::TERM).unwrap();
        let status = eventually(|| process.try_wait().unwrap().ok_or("the container is still running".into()));
        assert!(status.success() && began.elapsed() < grace, "{status} after {:?}", began.elapsed());
    }

    fn args(&self) -> Vec<&str> {
        items(&self.container["args"]).iter().map(text).collect()
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = binary::command();
        command.env_clear().env("HOSTNAME", "pod").envs(&self.variables).args(args);
        command
    }

    fn read_variables(&mut self, objects: &[Value]) {
        for source in items(&self.container["envFrom"]) {
            self.variables.extend(keys(objects, "Secret", &source["secretRef"]["name"]));
        }
        for variable in items(&self.container["env"]) {
            let reference = &variable["valueFrom"]["secretKeyRef"];
            let value = match variable["value"].as_str() {
                Some(value) => self.translate(value),
                None => keys(objects, "Secret", &reference["name"])[text(&reference["key"])].clone(),
            };
            self.variables.insert(text(&variable["name"]).into(), value);
        }
    }

    fn mount(&mut self, objects: &[Value]) {
        for mount in items(&self.container["volumeMounts"]) {
            assert_eq!(mount["subPath"], Value::Null, "a subPath is never updated");
            let volumes = items(&self.template["spec"]["volumes"]);
            let volume = volumes.iter().find(|volume| volume["name"] == mount["name"]).unwrap();
            let mut files = match &volume["configMap"]["name"] {
                Value::Null => keys(objects, "Secret", &volume["secret"]["secretName"]),
                name => keys(objects, "ConfigMap", name),
            };
            if let Some(config) = files.get_mut("laneswitch.yaml") {
                let listen = config.lines().find_map(|line| line.strip_prefix("  listen: ")).unwrap();
                self.listens = Some(listen.trim_matches('\'').parse().unwrap());
                *config = self.translate(&config.replace(listen, "127.0.0.1:0"));
            }
            project(&self.root.path().join(text(&mount["mountPath"]).trim_start_matches('/')), &files);
        }
    }

    /// A path that is not mounted stays as it is, and so is not found.
    fn translate(&self, value: &str) -> String {
        items(&self.container["volumeMounts"]).iter().fold(value.into(), |value: String, mount| {
            let folder = format!("{}/", text(&mount["mountPath"]));
            value.replace(&folder, &format!("{}{folder}", self.root.path().display()))
        })
    }

    /// The real port behind one that is called from outside the pod, by its number or its name.
    fn reach(&self, port: &Value) -> u16 {
        let named = items(&self.container["ports"]).iter().find(|declared| declared["name"] == *port);
        let (number, listens) = (named.map_or(port, |named| &named["containerPort"]), self.listens.unwrap());
        assert!(listens.ip().is_unspecified() && *number == listens.port(), "{listens} does not answer on {port}");
        self.process.as_ref().unwrap().1
    }

    /// Where this pod's LANESWITCH_URL leads, which must be to `server`.
    fn route(&self, server: &Pod) -> String {
        let url: Uri = self.variables["LANESWITCH_URL"].parse().unwrap();
        let (host, port) = (url.host().unwrap(), url.port_u16().unwrap());
        let real = if host == "127.0.0.1" {
            assert!(std::ptr::eq(&self.root, &server.root) && port == self.listens.unwrap().port());
            self.process.as_ref().unwrap().1
        } else {
            let name = host.trim_end_matches(&format!(".{}.svc", self.namespace.name));
            let service = &self.namespace.get(&format!("service/{name}"))["spec"];
            assert!(selects(&service["selector"], &server.template["metadata"]["labels"]));
            let port = items(&service["ports"]).iter().find(|declared| declared["port"] == json!(port)).unwrap();
            server.reach(&port["targetPort"])
        };
        format!("{}://127.0.0.1:{real}", url.scheme_str().unwrap())
    }
}

impl Drop for Pod<'_> {
    fn drop(&mut self) {
        if let Some((mut process, _)) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
            if std::thread::panicking() {
                eprintln!("--- the log of a pod\n{}", self.log());
            }
        }
    }
}

#[track_caller]
fn keys(objects: &[Value], kind: &str, name: &Value) -> Keys {
    let object = objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == *name);
    let data = object.unwrap_or_else(|| panic!("there is no {kind} {name}"))["data"].as_object().unwrap();
    let read = |value| if kind == "Secret" { decode(value) } else { text(value).into() };
    data.iter().map(|(key, value)| (key.clone(), read(value))).collect()
}

/// As a kubelet does it: each file is a link through `..data`, and that is swapped for a link to a new folder.
fn project(folder: &Path, files: &Keys) {
    let (version, data) = (format!("..{}", kafka::unique()), folder.join("..data"));
    fs::create_dir_all(folder.join(&version)).unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.join(&version).join(name), contents).unwrap());
    let old = fs::read_link(&data).ok();
    symlink(&version, folder.join("..data_tmp")).unwrap();
    fs::rename(folder.join("..data_tmp"), data).unwrap();
    for name in files.keys().filter(|name| !folder.join(name).is_symlink()) {
        symlink(Path::new("..data").join(name), folder.join(name)).unwrap();
    }
    old.into_iter().for_each(|old| fs::remove_dir_all(folder.join(old)).unwrap());
}
