//! Owners for librdkafka's objects, and conversions of its strings and errors.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::NonNull;
use std::time::Duration;

use rdkafka::bindings as rd;
use rdkafka::types::RDKafkaErrorCode;

use super::KafkaError;

/// Destroys its object when dropped. It must not outlive the client that the object came from.
pub struct Owned<T> {
    pointer: NonNull<T>,
    destroy: unsafe extern "C" fn(*mut T),
}

// SAFETY: librdkafka's objects are not tied to the thread that made them.
unsafe impl<T> Send for Owned<T> {}

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` is null, or the caller's to destroy with `destroy`.
    pub unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Owned { pointer, destroy })
    }

    pub fn ptr(&self) -> *mut T {
        self.pointer.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that this is ours to destroy in this way.
        unsafe { (self.destroy)(self.ptr()) }
    }
}

/// A handle on a topic. Taking one also starts the lookup of its leaders.
///
/// # Safety
/// `client` is live, and outlives the handle.
pub unsafe fn topic(client: *mut rd::rd_kafka_t, name: &str) -> Result<Owned<rd::rd_kafka_topic_t>, KafkaError> {
    let text = c_string(name)?;
    // SAFETY: the name is copied, a null configuration means the default, and the handle is ours.
    let handle = unsafe {
        Owned::new(rd::rd_kafka_topic_new(client, text.as_ptr(), std::ptr::null_mut()), rd::rd_kafka_topic_destroy)
    };
    handle.ok_or_else(|| KafkaError::failed(format!("use topic {name}"), "its name or its properties are not valid"))
}

/// # Safety
/// `client` is live, and outlives the queue.
pub unsafe fn queue(client: *mut rd::rd_kafka_t) -> Result<Owned<rd::rd_kafka_queue_t>, KafkaError> {
    // SAFETY: a new queue is ours.
    let queue = unsafe { Owned::new(rd::rd_kafka_queue_new(client), rd::rd_kafka_queue_destroy) };
    queue.ok_or_else(|| KafkaError::failed("create a queue", "out of memory"))
}

pub struct Failure {
    pub code: RDKafkaErrorCode,
    pub text: String,
}

/// # Safety
/// `error` is null, or an error object that is the caller's to destroy.
pub unsafe fn outcome(error: *mut rd::rd_kafka_error_t) -> Result<(), Failure> {
    // SAFETY: as promised by the caller. The text is copied before the object goes.
    unsafe {
        let Some(error) = Owned::new(error, rd::rd_kafka_error_destroy) else { return Ok(()) };
        Err(Failure {
            code: rd::rd_kafka_error_code(error.ptr()).into(),
            text: text(rd::rd_kafka_error_string(error.ptr())),
        })
    }
}

/// The generation of a consumer's group, or -1 if it is not a member.
pub fn generation<C: rdkafka::ClientContext>(consumer: &rdkafka::client::Client<C>) -> i32 {
    // SAFETY: the client is live, and the metadata is a copy that is ours.
    unsafe {
        let metadata = rd::rd_kafka_consumer_group_metadata(consumer.native_ptr());
        Owned::new(metadata, rd::rd_kafka_consumer_group_metadata_destroy)
            .map_or(-1, |metadata| rd::rd_kafka_consumer_group_metadata_generation_id(metadata.ptr()))
    }
}

/// # Safety
/// `pointer` is null, or a live C string.
pub unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: as promised by the caller.
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned() }
}

/// # Safety
/// `pointer` is null, or points to `length` bytes that stay unchanged for `'a`.
pub unsafe fn bytes<'a>(pointer: *const c_void, length: usize) -> Option<&'a [u8]> {
    // SAFETY: as promised by the caller.
    (!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer.cast(), length) })
}

pub fn c_string(name: &str) -> Result<CString, KafkaError> {
    CString::new(name).map_err(|_| KafkaError::failed(format!("use the name {name:?}"), "it holds a zero byte"))
}

pub fn millis(duration: Duration) -> i32 {
    i32::try_from(duration.as_millis()).unwrap_or(i32::MAX)
}
