//! Any time is found wherever it stands, and no value at all causes a panic.

use proptest::prelude::*;
use serde_json::json;

use super::{EVERYTHING, SPAN};
use crate::model::Time;
use crate::payload::layout::Layout;
use crate::payload::{FieldError, TimeField, avro, pointer};
use crate::switching::words;

proptest! {
    #[test]
    fn a_time_is_found_under_any_name_as_a_number_or_as_text(ms in 0..Time::LAST.0, name in "\\PC{0,12}", noise in "\\PC*") {
        let field = TimeField::new(&format!("/a/1/{}", name.replace('~', "~0").replace('/', "~1")), None);
        for end in [json!(ms), json!(words::time(Time(ms)))] {
            let value = json!({ "": noise, "a": [{ &name: 1 }, { &name: end }], "z": [noise] });
            prop_assert_eq!(field.read(Some(value.to_string().as_bytes())), Ok(ms));
        }
    }

    #[test]
    fn a_framed_value_is_never_taken_for_json(rest in prop::collection::vec(any::<u8>(), 0..40)) {
        let found = TimeField::new("/end", None).read(Some(&[&[0], &rest[..]].concat()));
        let wants_registry = |why: &String| why.contains("schema registry") == (rest.len() >= 4);
        prop_assert!(matches!(&found, Err(FieldError::Bad(why)) if wants_registry(why)), "{found:?}");
    }

    #[test]
    fn any_text_gives_a_bounded_time_or_is_bad(text in "[-+]?[0-9]{0,5}-[01][0-9]-[0-3][0-9][T ][0-9:.]{0,22}[-+Z0-9:]{0,6}") {
        let found = TimeField::new("/end", None).read(Some(json!({ "end": text }).to_string().as_bytes()));
        prop_assert!(matches!(found, Ok(-400_000_000_000_000..=400_000_000_000_000) | Err(FieldError::Bad(_))), "{found:?}");
    }
}

#[test]
fn what_follows_an_avro_field_has_no_bearing_on_it() {
    let (layout, steps) = (Layout::parse(EVERYTHING, [SPAN]).unwrap(), pointer::steps("/before_epoch"));
    proptest!(|(datum in prop::collection::vec(prop_oneof![0..4_u8, any::<u8>()], 0..200), more in any::<[u8; 8]>())| {
        if let Ok(time) = avro::find(&layout, &datum, &steps) {
            prop_assert_eq!(avro::find(&layout, &[&datum[..], &more].concat(), &steps), Ok(time));
        }
    });
}
