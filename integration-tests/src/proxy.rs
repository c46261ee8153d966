//! Stands between a replica and the tests' brokers, and delays, stalls or cuts its connections, or catches one request.
//!
//! It puts its own ports into the brokers' replies, so that the replica never finds a way around it.

use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::thread;
use std::time::Duration;

use crate::wire::{self, Api};
use crate::{eventually, kafka};

const HOST: &[u8] = b"127.0.0.1";

pub struct Proxy(Arc<Shared>);

struct Shared {
    /// Each broker's address, and the one that stands for it.
    routes: Vec<(SocketAddr, SocketAddr)>,
    state: Mutex<State>,
    resumed: Condvar,
}

#[derive(Default)]
struct State {
    delay: Duration,
    stalled: bool,
    trap: Option<Trap>,
    links: Vec<Weak<Link>>,
}

struct Trap {
    api: Api,
    name: String,
    sprung: Sender<Caught>,
}

struct Link {
    client: TcpStream,
    broker: TcpStream,
}

/// A request that has not reached its broker. Its connection waits behind it, and is cut if this is dropped.
pub struct Caught {
    request: Vec<u8>,
    broker: SocketAddr,
    link: Arc<Link>,
    release: Sender<()>,
}

impl Proxy {
    pub fn start() -> Self {
        let listen = |broker: &str| (broker.parse().unwrap(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
        let listeners: Vec<(SocketAddr, _)> = kafka::address().split(',').map(listen).collect();
        let routes = listeners.iter().map(|(broker, listener)| (*broker, listener.local_addr().unwrap())).collect();
        let shared = Arc::new(Shared { routes, state: Mutex::default(), resumed: Condvar::new() });
        for (broker, listener) in listeners {
            let shared = shared.clone();
            // A client whose broker is down is hung up on.
            thread::spawn(move || listener.incoming().for_each(|client| drop(shared.link(client, broker))));
        }
        Proxy(shared)
    }

    /// For `kafka.brokers`.
    pub fn address(&self) -> String {
        self.0.routes.iter().map(|(_, own)| own.to_string()).collect::<Vec<_>>().join(",")
    }

    /// Each request and each reply takes this much longer from now on.
    pub fn delay(&self, delay: Duration) {
        self.0.state.lock().unwrap().delay = delay;
    }

    /// Nothing gets through until [`Proxy::resume`], and nobody is told.
    pub fn stall(&self) {
        self.0.state.lock().unwrap().stalled = true;
    }

    /// What was under way arrives now, even if its sender has given up.
    pub fn resume(&self) {
        self.0.state.lock().unwrap().stalled = false;
        self.0.resumed.notify_all();
    }

    /// Closes every connection. New ones are taken.
    pub fn cut(&self) {
        self.0.state.lock().unwrap().links.iter().filter_map(Weak::upgrade).for_each(|link| link.close());
    }

    /// Waits for the next request of this kind that holds `name`, which may be the start of a transactional id.
    #[track_caller]
    pub fn catch(&self, api: Api, name: &str) -> Caught {
        let (sprung, caught) = mpsc::channel();
        self.0.state.lock().unwrap().trap = Some(Trap { api, name: name.into(), sprung });
        eventually(|| caught.try_recv().map_err(|_| format!("there is no {api:?} for {name}")))
    }
}

impl Caught {
    pub fn release(self) {
        let _ = self.release.send(());
    }

    /// Cuts its connection, and keeps the request.
    pub fn disconnect(&self) {
        self.link.close();
    }

    /// Has it reach the broker now, behind its sender's back. Gives the reply.
    pub fn deliver(&self) -> Vec<u8> {
        wire::ask(&self.broker.to_string(), &self.request)
    }
}

impl Link {
    fn close(&self) {
        let _ = (self.client.shutdown(Shutdown::Both), self.broker.shutdown(Shutdown::Both));
    }
}

impl Shared {
    fn link(self: &Arc<Self>, client: io::Result<TcpStream>, broker: SocketAddr) -> io::Result<()> {
        let link = Arc::new(Link { client: client?, broker: TcpStream::connect(broker)? });
        link.client.set_nodelay(true).and(link.broker.set_nodelay(true))?;
        let links = &mut self.state.lock().unwrap().links;
        links.retain(|earlier| earlier.strong_count() > 0);
        links.push(Arc::downgrade(&link));
        for pass in [Self::pass_request, Self::pass_reply] {
            let (shared, link) = (self.clone(), link.clone());
            thread::spawn(move || {
                while pass(&shared, &link).is_ok() {}
                link.close();
            });
        }
        Ok(())
    }

    fn pass_request(&self, link: &Arc<Link>) -> io::Result<()> {
        let request = wire::read_frame(&link.client)?;
        let fits = |trap: &mut Trap| trap.api.is_kind_of(&request) && wire::mentions(&request, &trap.name);
        let trap = self.state.lock().unwrap().trap.take_if(fits);
        if let Some(trap) = trap {
            let ((release, released), broker) = (mpsc::channel(), link.broker.peer_addr()?);
            let _ = trap.sprung.send(Caught { request: request.clone(), broker, link: link.clone(), release });
            released.recv().map_err(io::Error::other)?;
        }
        self.hinder();
        wire::write_frame(&link.broker, &request)
    }

    fn pass_reply(&self, link: &Arc<Link>) -> io::Result<()> {
        let mut reply = wire::read_frame(&link.broker)?;
        // In every reply that names a broker, its port follows its host.
        for at in HOST.len()..reply.len().saturating_sub(3) {
            if reply[at] == 0 && reply[..at].ends_with(HOST) {
                let port = |address: &SocketAddr| u32::from(address.port()).to_be_bytes();
                if let Some((_, own)) = self.routes.iter().find(|(broker, _)| reply[at..].starts_with(&port(broker))) {
                    reply[at..at + 4].copy_from_slice(&port(own));
                }
            }
        }
        self.hinder();
        wire::write_frame(&link.client, &reply)
    }

    fn hinder(&self) {
        let delay = self.resumed.wait_while(self.state.lock().unwrap(), |state| state.stalled).unwrap().delay;
        thread::sleep(delay);
    }
}
