//! `laneswitch schema` and `laneswitch completions`, which print what is generated from the program itself.

use clap::CommandFactory;

use super::{Cli, Outcome, terminal};
use crate::{api, config};

#[derive(clap::Args)]
pub struct Schema {
    #[arg(value_enum, default_value = "config")]
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// The JSON Schema of the configuration file
    Config,
    /// The same keys, as Markdown
    Reference,
    /// The OpenAPI description of the REST API
    Openapi,
}

#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

pub fn schema(args: &Schema) -> anyhow::Result<Outcome> {
    terminal::document(&match args.of {
        Subject::Config => format!("{:#}\n", config::schema()),
        Subject::Reference => config::reference(),
        Subject::Openapi => api::description().to_pretty_json()? + "\n",
    })
}

pub fn completions(args: &Completions) -> anyhow::Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "laneswitch", &mut script);
    terminal::document(&String::from_utf8(script)?)
}
