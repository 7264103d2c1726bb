use crate::File;
use places::Places;
use places::Standpoint;
use places::import::{self, Options, Outcome, Outcome::*};
use site::DEFAULT_PLACES;

fn merge(file: &File, csv: &str, options: Options) -> Result<Vec<Outcome>, String> {
    let found = import::read(csv.as_bytes(), &options).unwrap();
    let report = import::merge(&file.path, &found, &options, &Standpoint::default());
    Ok(report.map_err(|problem| problem.message)?.rows.iter().map(|row| row.outcome).collect())
}

#[test]
fn each_row_gets_its_outcome_and_a_refusal_holds_back_the_rest() {
    let csv = "name,alias,x,y\ndesk 3,,1,1\nDesk Three,,2,2\ndesk 3,,1,1\nstop,,0,0\n\
               spawn,base,-2,-0.5\ncharger,,9,9\nshelf,centre;corner 1,0,0";
    let file = File::with(DEFAULT_PLACES);
    let outcomes = [New, Refused, Unchanged, Refused, Aliased, Refused, Refused];
    assert_eq!(merge(&file, csv, Options::default()).unwrap(), outcomes);
    let apply = Options { apply: true, ..Options::default() };
    assert!(
        merge(&file, csv, apply.clone()).unwrap_err().contains("4 of 7 places are refused (line 3")
    );
    assert_eq!(file.text(), DEFAULT_PLACES);

    let all = Options { skip_refused: true, replace: true, ..apply };
    assert_eq!(merge(&file, csv, all.clone()).unwrap()[5], Moved);
    let places = Places::load(&file.path).unwrap();
    assert_eq!(places.iter().count(), 5);
    assert_eq!(places.get("charger").unwrap().pose.x, 9.0);
    assert!(places.get("spawn").unwrap().names.contains(&"base".into()));

    let once = file.text();
    merge(&file, csv, all).unwrap();
    assert_eq!(file.text(), once);
}
