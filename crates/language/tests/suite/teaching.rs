//! Sentences that edit places, and names that places may have.

use language::corpus::Case;
use language::{NameFault, NameKey, PlaceEdit, Reading, check_name};

use crate::{grammar_with, read};

fn edit(text: &str) -> String {
    match read(&grammar_with(&[]), text) {
        Reading::Edit(PlaceEdit::Teach { name }) => format!("teach {name}"),
        Reading::Edit(PlaceEdit::Suggest { name }) => format!("ask {name}"),
        Reading::Edit(PlaceEdit::Alias { place, name }) => format!("{place} + {name}"),
        Reading::Edit(PlaceEdit::Rename { place, name }) => format!("{place} = {name}"),
        Reading::Edit(PlaceEdit::Forget { place }) => format!("forget {place}"),
        Reading::Stop { .. } => "stop".into(),
        Reading::Plan(_) => "plan".into(),
        _ => "nothing".into(),
    }
}

#[test]
fn each_sentence_edits_what_it_says_and_nothing_else() {
    let mut wrong = Vec::new();
    for (texts, expected) in [
        (
            "记住这里是打印机|请记住，这里是打印机。|把当前位置保存为“打印机”|这里就叫打印机吧",
            "teach 打印机",
        ),
        (
            "这里是打印机，记住|记住这里，这里是打印机|以后这里就叫打印机了|帮我记一下这个位置是打印机",
            "teach 打印机",
        ),
        ("記住這裡是影印機", "teach 影印機"),
        ("记住这里是水吧|把这里记为水吧吧", "teach 水吧"),
        ("记住这里是5号工位", "teach 5号工位"),
        ("记住这里是厨房", "teach 厨房"),
        ("记住这里是停车场", "teach 停车场"),
        (
            "call this the printer|Call this spot \"printer\", please.|remember here as the printer",
            "teach printer",
        ),
        ("could you save this location as printer?", "teach printer"),
        ("call this place Bob's Desk 2", "teach Bob's Desk 2"),
        ("call this the waiting area", "teach waiting area"),
        ("这里是仓库|这里叫仓库|记住这是仓库", "ask 仓库"),
        (
            "remember this as storage|remember this is the storage|call this storage|this spot is the storage",
            "ask storage",
        ),
        ("把厨房改名为食堂|厨房改叫食堂吧|将厨房重命名为食堂|重命名厨房为食堂", "厨房 = 食堂"),
        (
            "rename the kitchen to canteen|the kitchen is now called the canteen",
            "kitchen = canteen",
        ),
        ("rename meeting room A to boardroom", "meeting room A = boardroom"),
        ("厨房也叫食堂|给厨房加个别名叫食堂", "厨房 + 食堂"),
        (
            "the kitchen is also called the canteen|add the alias canteen to the kitchen",
            "kitchen + canteen",
        ),
        ("忘掉厨房|删除地点厨房|把厨房删掉吧|忘记厨房这个地方", "forget 厨房"),
        (
            "forget where the kitchen is|forget the kitchen|delete the place kitchen|remove kitchen from the map",
            "forget kitchen",
        ),
        (
            "go to the kitchen >> forget the kitchen|call this the printer, stop|记住这里是打印机，停",
            "stop",
        ),
        ("forget the kitchen, go to the door", "plan"),
        (
            "这里是哪里|这里是厨房吗|这里是打印机？|这里叫什么|记住这里是很危险的|这里是不是厨房|这里是厨房",
            "nothing",
        ),
        (
            "不要记住这里是打印机|他说记住这里是打印机|记住这里是打印机然后去门口|记住这里是打印机去门口",
            "nothing",
        ),
        (
            "don't call this the printer|call this the printer and go to the door|is this the printer?",
            "nothing",
        ),
        (
            "把客厅的灯改名为主灯|删除厨房的闹钟|记住我的生日是五月一日|把这首歌保存为最爱",
            "nothing",
        ),
        (
            "call mom|call it a day|mark this as read|save this as a draft|remember this song",
            "nothing",
        ),
        (
            "delete the kitchen timer|rename the kitchen light to lamp|rename report to final",
            "nothing",
        ),
    ] {
        let misread = texts.split('|').map(|text| (text, edit(text)));
        wrong.extend(misread.filter(|(_, got)| got != expected));
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_name_must_be_sayable_and_no_stop() {
    let mut wrong = Vec::new();
    for (names, expected) in [
        (
            "printer|打印机|home|dock1|waypoint0|A|B|L|A点|B2|101|R&D|停车场|等候区|left wing|exit|起点|前台",
            Ok(()),
        ),
        (
            "waiting area|Bob's desk|loading_bay-2|café|<b>x</b>|Room 1.2|back door|出口|转角",
            Ok(()),
        ),
        (
            "stop|STOP!|停|停下|急停|别动|cancel|halt|wait|等一下|hold on|emergency stop",
            Err(NameFault::Stop),
        ),
        (
            "| |left|左边|here|那里|yes|好的|forward|2 m|...|a\u{1b}b|go back",
            Err(NameFault::Unsayable),
        ),
        (&"x".repeat(65), Err(NameFault::TooLong)),
    ] {
        let judged = names.split('|').map(|name| (name.to_owned(), check_name(name)));
        wrong.extend(judged.filter(|(_, got)| *got != expected));
    }
    assert_eq!(wrong, []);
    assert_eq!(NameKey::of("1号角"), NameKey::of("一號角"));
    assert_eq!(NameKey::of("Desk_3"), NameKey::of("desk three"));
    assert_ne!(NameKey::of("desk 3"), NameKey::of("desk 4"));
}

fn assert_none_edits(lines: &str) {
    let grammar = grammar_with(&[]);
    let cases = lines.lines().map(|line| serde_json::from_str::<Case>(line).unwrap());
    let (count, edits) =
        (lines.lines().count(), cases.filter(|it| grammar.place_edit(&it.text).is_some()));
    assert!(count > 90);
    assert_eq!(edits.map(|case| case.text).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn no_sentence_of_the_regression_sets_edits_a_place() {
    assert_none_edits(include_str!("../../corpus/dev.jsonl"));
    assert_none_edits(include_str!("../../corpus/set1.jsonl"));
    assert_none_edits(include_str!("../../corpus/set2.jsonl"));
    assert_none_edits(include_str!("../../corpus/set3.jsonl"));
}

#[test]
#[ignore = "needs ../shared"]
fn no_sentence_for_another_assistant_edits_a_place() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/language/public-zh.jsonl");
    assert_none_edits(&std::fs::read_to_string(file).unwrap());
}
