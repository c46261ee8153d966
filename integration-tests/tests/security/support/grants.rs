//! Gives the broker ACLs. rdkafka has no safe call for that.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use integration_tests::{Rig, binary, kafka};
use rdkafka::bindings::{
    self as rd, rd_kafka_AclOperation_t as Operation, rd_kafka_AclPermissionType_t as Permission,
    rd_kafka_ResourcePatternType_t as Pattern, rd_kafka_ResourceType_t as Kind,
};
use rdkafka::producer::{BaseProducer, Producer};
use serde_json::Value;

/// In the words of `laneswitch acls --json`.
#[derive(Clone, Debug)]
pub struct Acl {
    kind: String,
    pattern: String,
    pub name: String,
    pub operation: String,
}

/// What `laneswitch acls` prints for the rig's file.
pub fn needed(rig: &Rig) -> Vec<Acl> {
    let printed = binary::run(binary::command().args(["acls", "--json", "--config"]).arg(rig.save())).expect(0, &[]);
    let printed: Value = serde_json::from_str(&printed.stdout).unwrap();
    let mut acls = Vec::new();
    for entry in printed["acls"].as_array().unwrap() {
        for operation in entry["operations"].as_array().unwrap() {
            let fields = [&entry["resource_type"], &entry["pattern_type"], &entry["name"], operation];
            let [kind, pattern, name, operation] = fields.map(|field| field.as_str().unwrap().into());
            acls.push(Acl { kind, pattern, name, operation });
        }
    }
    acls
}

pub fn allow(principal: &str, acls: &[Acl]) {
    create(principal, acls, Permission::RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW);
}

/// It overrides what was allowed, on open connections too.
pub fn deny(principal: &str, acls: &[Acl]) {
    create(principal, acls, Permission::RD_KAFKA_ACL_PERMISSION_TYPE_DENY);
}

/// Returns once they are in force.
fn create(principal: &str, acls: &[Acl], permission: Permission) {
    let (admin, principal): (BaseProducer, _) = (kafka::client().create().unwrap(), CString::new(principal).unwrap());
    let binding = |acl: &Acl| {
        let ((kind, pattern, operation), name) = (acl.codes(), CString::new(&*acl.name).unwrap());
        let (name, principal, host) = (name.as_ptr(), principal.as_ptr(), c"*".as_ptr());
        // SAFETY: the strings are live, and are copied.
        unsafe {
            rd::rd_kafka_AclBinding_new(kind, name, pattern, principal, host, operation, permission, null_mut(), 0)
        }
    };
    let mut bindings: Vec<_> = acls.iter().map(binding).collect();
    assert!(bindings.iter().all(|binding| !binding.is_null()));
    // SAFETY: the call copies the bindings. The results belong to the event, and all goes before the client does.
    let created = unsafe {
        let client = admin.client().native_ptr();
        let queue = rd::rd_kafka_queue_new(client);
        rd::rd_kafka_CreateAcls(client, bindings.as_mut_ptr(), bindings.len(), null(), queue);
        let (event, mut count) = (rd::rd_kafka_queue_poll(queue, -1), 0);
        let results = rd::rd_kafka_CreateAcls_result_acls(rd::rd_kafka_event_CreateAcls_result(event), &raw mut count);
        let created = (0..count).filter(|&index| rd::rd_kafka_acl_result_error(*results.add(index)).is_null()).count();
        rd::rd_kafka_event_destroy(event);
        rd::rd_kafka_queue_destroy(queue);
        rd::rd_kafka_AclBinding_destroy_array(bindings.as_mut_ptr(), bindings.len());
        created
    };
    assert_eq!(created, acls.len());
    // A broker applies changes in order, so once it has this topic it has the ACLs.
    kafka::create(&kafka::unique(), 1, &[]);
}

impl Acl {
    fn codes(&self) -> (Kind, Pattern, Operation) {
        let kind = match &*self.kind {
            "Topic" => Kind::RD_KAFKA_RESOURCE_TOPIC,
            "Group" => Kind::RD_KAFKA_RESOURCE_GROUP,
            "TransactionalId" => Kind::RD_KAFKA_RESOURCE_TRANSACTIONAL_ID,
            other => panic!("{other} is more than a replica should need"),
        };
        let pattern = match &*self.pattern {
            "Literal" => Pattern::RD_KAFKA_RESOURCE_PATTERN_LITERAL,
            "Prefixed" => Pattern::RD_KAFKA_RESOURCE_PATTERN_PREFIXED,
            other => panic!("{other} is no pattern"),
        };
        let operation = match &*self.operation {
            "Read" => Operation::RD_KAFKA_ACL_OPERATION_READ,
            "Write" => Operation::RD_KAFKA_ACL_OPERATION_WRITE,
            "Create" => Operation::RD_KAFKA_ACL_OPERATION_CREATE,
            "Delete" => Operation::RD_KAFKA_ACL_OPERATION_DELETE,
            "Alter" => Operation::RD_KAFKA_ACL_OPERATION_ALTER,
            "Describe" => Operation::RD_KAFKA_ACL_OPERATION_DESCRIBE,
            "DescribeConfigs" => Operation::RD_KAFKA_ACL_OPERATION_DESCRIBE_CONFIGS,
            other => panic!("{other} is more than a replica should need"),
        };
        (kind, pattern, operation)
    }
}
