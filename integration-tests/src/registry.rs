//! A schema registry that follows Confluent's published API as far as laneswitch uses it, and Avro values to go with
//! it.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// `user:secret`.
const AUTHORIZATION: &str = "Basic dXNlcjpzZWNyZXQ=";

/// It demands basic authentication as `user` with the password `secret`, and stops when dropped.
pub struct MockRegistry {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Ids count from 1.
    schemas: Vec<String>,
    down: bool,
    stopped: bool,
}

impl MockRegistry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = MockRegistry { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = registry.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().stopped) {
                let state = state.clone();
                thread::spawn(move || serve(&stream, &state));
            }
        });
        registry
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The same text always gets the same id.
    pub fn register(&self, schema: &str) -> u32 {
        let schemas = &mut self.state.lock().unwrap().schemas;
        let place = schemas.iter().position(|known| known == schema).unwrap_or_else(|| {
            schemas.push(schema.into());
            schemas.len() - 1
        });
        place as u32 + 1
    }

    /// While it is down, it hangs up on every request.
    pub fn set_down(&self, down: bool) {
        self.state.lock().unwrap().down = down;
    }
}

impl Drop for MockRegistry {
    fn drop(&mut self) {
        self.state.lock().unwrap().stopped = true;
        // Wakes the thread that waits for connections.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let head: Vec<_> = BufReader::new(stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let Some((status, body)) = state.lock().unwrap().answer(&head) else { return Ok(()) };
    let body = body.to_string();
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Type: application/vnd.schemaregistry.v1+json\r\nContent-Length: {}\r\n\
         Connection: close\r\n\r\n{body}",
        body.len()
    )
}

impl State {
    fn answer(&self, head: &[String]) -> Option<(&'static str, Value)> {
        let (request, headers) = head.split_first().filter(|_| !self.down)?;
        let authorized = (headers.iter().filter_map(|header| header.split_once(": ")))
            .any(|(name, value)| name.eq_ignore_ascii_case("authorization") && value == AUTHORIZATION);
        let path = request.strip_prefix("GET ").and_then(|rest| rest.split([' ', '?']).next()).unwrap_or_default();
        let error = |status, code: u32, message| (status, json!({ "error_code": code, "message": message }));
        Some(match path.strip_prefix("/schemas/ids/").and_then(|id| id.parse::<i32>().ok()) {
            _ if !authorized => error("401 Unauthorized", 401, "Unauthorized"),
            Some(id) => match (1..).zip(&self.schemas).find(|&(known, _)| known == id) {
                Some((_, schema)) => ("200 OK", json!({ "schema": schema })),
                None => error("404 Not Found", 40403, "Schema not found"),
            },
            None if path == "/schemas/types" => ("200 OK", json!(["JSON", "PROTOBUF", "AVRO"])),
            None => error("404 Not Found", 404, "HTTP 404 Not Found"),
        })
    }
}

/// Two versions of a window's result. They put `end` in different places and units, so neither can read the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowSchema {
    /// `end` is a `long` of milliseconds.
    V1,
    /// `end` is an optional `timestamp-micros`, and the fields have another order.
    V2,
}

impl WindowSchema {
    pub fn text(self) -> &'static str {
        match self {
            WindowSchema::V1 => include_str!("../../src/payload/samples/window.v1.avsc"),
            WindowSchema::V2 => include_str!("../../src/payload/samples/window.v2.avsc"),
        }
    }

    /// A result in Confluent's wire format. `id` is what the registry gave for [`text`](Self::text).
    pub fn value(self, id: u32, key: i64, end_ms: i64, count: i64, lane: &str) -> Vec<u8> {
        let not_null = || long(1);
        let datum = match self {
            WindowSchema::V1 => [long(key), long(end_ms), long(count), string(lane)].concat(),
            WindowSchema::V2 => {
                [string(lane), not_null(), string("evolved"), long(key), long(count), not_null(), long(end_ms * 1000)]
                    .concat()
            }
        };
        [&[0][..], &id.to_be_bytes(), &datum].concat()
    }
}

fn long(number: i64) -> Vec<u8> {
    let (mut bits, mut bytes) = (((number << 1) ^ (number >> 63)) as u64, Vec::new());
    while bits >= 0x80 {
        bytes.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    bytes.push(bits as u8);
    bytes
}

fn string(text: &str) -> Vec<u8> {
    [long(text.len() as i64), text.into()].concat()
}
