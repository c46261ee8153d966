//! Logins, ACLs, tokens, secrets and limits. All tests share one broker, which has a listener for each way to log in.

mod acls;
mod https;
mod limits;
mod logins;
mod secrets;
mod support;
mod tokens;
