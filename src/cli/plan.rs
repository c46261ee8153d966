//! `laneswitch plan`

use serde_json::Value;

use super::client::{self, Target};
use super::switch::Request;
use super::terminal::{self, items, text};
use super::{Outcome, cost};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = client::segment)]
    pipeline: String,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    let plan = args.target.client().post(&format!("/{}/plans", args.pipeline), &client::body(&args.request)?, None)?;
    if args.target.json {
        terminal::json(&plan);
    } else {
        show(&plan);
    }
    Ok(if plan["refused"].is_null() { Outcome::Done } else { Outcome::Failed })
}

fn show(plan: &Value) {
    let row = |alternative: &Value| {
        let unaccepted = !items(&alternative["unaccepted"]).is_empty();
        let remarks = [
            (alternative["variant"] == plan["auto"]).then(|| "chosen by auto".into()),
            unaccepted.then(|| format!("needs --accept {}", terminal::joined(&alternative["unaccepted"], ","))),
            (!items(&alternative["exceeds"]).is_empty())
                .then(|| format!("over the limit on {}", terminal::joined(&alternative["exceeds"], ", "))),
            (alternative["waits_on_stall"] == true).then(|| format!("would wait for {}", text(&plan["from"]))),
            alternative["refused"].as_str().map(|why| format!("refused: {why}")),
        ];
        let remarks: Vec<String> = remarks.into_iter().flatten().collect();
        let [gap, switching, disturbance, at_risk] = ["gap_ms", "switching_ms", "disturbance_ms", "records_at_risk"]
            .map(|key| cost::range(&alternative["predicted"][key]));
        let (variant, harm) = (text(&alternative["variant"]), harm(&alternative["hazards"]));
        [variant, harm, gap, switching, disturbance, at_risk, remarks.join("; ")]
    };
    // Where all are refused for one reason, the last line gives it.
    let alternatives = items(&plan["alternatives"]);
    let alike = |one: &Value| one["refused"].is_string() && one["refused"] == alternatives[0]["refused"];
    if !alternatives.iter().all(alike) || plan["refused"].is_null() {
        let mut ranked: Vec<_> = alternatives.iter().collect();
        ranked.sort_by_key(|one| (one["refused"].is_string(), one["rank"].as_u64().unwrap_or(u64::MAX)));
        let head = ["VARIANT", "MAY CAUSE", "GAP MS", "SWITCHING MS", "DISTURBANCE MS", "AT RISK", "REMARKS"];
        terminal::table("", head, ranked.into_iter().map(row));
        terminal::say("");
    }
    items(&plan["notes"]).iter().for_each(|note| terminal::say(text(note)));
    let [from, to, variant] = ["from", "to", "variant"].map(|key| text(&plan[key]));
    terminal::say(match plan["refused"].as_str() {
        Some(why) => format!("This request would be refused: {why}"),
        None => {
            format!("This request would go from {from} to {to} by {variant}, and may cause {}", harm(&plan["hazards"]))
        }
    });
    if plan["refused"].is_null() && plan["from"] != plan["to"] {
        cost::lines(&plan["predicted"], &Value::Null).iter().for_each(|line| terminal::say(format!("  {line}")));
    }
}

fn harm(hazards: &Value) -> String {
    match hazards.as_array() {
        None => "-".into(),
        Some(none) if none.is_empty() => "nothing".into(),
        Some(_) => terminal::joined(hazards, ", "),
    }
}
