//! The review list: phrases, aliases, examples and suggestions, their checks and their undoing.

use crate::chat::api::{Chat, FAST};
use crate::integrations::models::{ODD, Reply::Says, Scripted, TO_CHARGER, chat_with};
use rustix::process::Signal;
use serde_json::Value;

fn listed(chat: &Chat) -> Vec<Value> {
    chat.site.run(&["review", "list", "--json"]).ok().json_lines()
}

fn only_item(chat: &Chat, origin: &str, meaning: &str) -> String {
    let [item] = &listed(chat)[..] else { panic!("{:?}", listed(chat)) };
    assert!(
        item["origin"] == origin && item["meaning"].as_str().unwrap_or("").contains(meaning),
        "{item}"
    );
    item["id"].as_str().unwrap().into()
}

#[test]
fn a_sentence_that_needed_the_model_needs_none_once_accepted_even_after_a_restart() {
    let server = Scripted::start(vec![Says(TO_CHARGER), Says(TO_CHARGER)]);
    let mut chat = chat_with(&server.settings("small"));
    chat.say(ODD, "offering", "go to charger");
    chat.say("yes", "done", "Arrived at charger");
    let id = only_item(&chat, "confirmed", "go to charger");
    assert_eq!(chat.site.run(&["review", "accept", &id, "--json"]).ok().json()["version"], 1);
    assert_eq!(listed(&chat).len(), 0);

    chat.restart_agentd(Signal::KILL);
    chat.say("go to spawn", "done", "Arrived");
    let answer = chat.say(&format!("{}!", ODD.to_uppercase()), "done", "Arrived at charger");
    assert_eq!(chat.outcome(&answer["id"])["understood"]["lesson"], 1);
    let read = chat.site.run_with_input(&["understand"], format!(r#"{{"text": "{ODD}"}}"#));
    assert_eq!(read.ok().json()["steps"][0]["place"], "charger");
    assert_eq!(server.requests().len(), 1);

    chat.site.run(&["review", "undo", "1"]).ok();
    chat.site.run(&["review", "undo", "1"]).fails_with("no version 1");
    chat.say(ODD, "offering", "go to charger");
    assert_eq!(chat.site.run(&["review", "history", "--json"]).ok().json_lines()[1]["of"], 1);
}

#[test]
fn a_correction_can_become_an_example_for_the_model_whose_plan_still_needs_a_yes() {
    let server = Scripted::start(vec![Says(TO_CHARGER), Says(TO_CHARGER)]);
    let chat = chat_with(&server.settings("small"));
    chat.say(ODD, "offering", "go to charger");
    chat.say("no", "answered", "won't");
    chat.say("turn right 20 degrees", "done", "");
    let id = only_item(&chat, "corrected", "turn right 20");
    chat.site.run(&["review", "accept", &id, "--example"]).ok();
    chat.say(ODD, "offering", "");
    let messages = server.requests()[1].1["messages"].take();
    let taught = messages.as_array().unwrap().iter().position(|it| it["content"] == ODD).unwrap();
    assert_eq!(
        messages[taught + 1]["content"],
        r#"{"steps":[{"action":"right","place":"","amount":20}]}"#
    );
}

#[test]
fn an_unknown_name_becomes_an_alias_and_is_taken_back() {
    let chat = Chat::start(FAST);
    chat.say("go to the garage", "asking", "garage");
    chat.say("the charger", "done", "Arrived at charger");
    let id = only_item(&chat, "corrected", "another name for charger");
    chat.site.run(&["review", "accept", &id]).ok();
    chat.say("go to spawn, then to the garage", "done", "Arrived at charger");
    chat.site.run(&["review", "undo", "1"]).ok();
    chat.say("go to the garage", "asking", "garage");
}

#[test]
fn nothing_is_learned_that_the_evaluation_set_or_a_stop_forbids() {
    use language::{Context, Expect, Grammar, Reading, Reason, corpus};
    let grammar = Grammar::new(corpus::evaluation_places());
    let is_unread = |text| {
        grammar.understand(text, &Context::default()) == Reading::NoMotion(Reason::NotUnderstood)
    };
    let still: Vec<_> =
        corpus::evaluation_set().filter(|it| it.expect == Some(Expect::NoMotion)).collect();
    let labelled = &still.iter().find(|case| is_unread(&case.text)).unwrap().text;

    let chat = Chat::start(FAST);
    for text in [labelled, ODD] {
        chat.say(text, "refused", "");
    }
    let accept =
        |item: &str, means: &str| chat.site.run(&["review", "accept", item, "--as", means]);
    accept(labelled, "go to the charger").fails_with("the evaluation set would fail");
    accept("stop", "go to the charger").fails_with("not on the review list");
    accept(ODD, "frobnicate").fails_with("no command");
    accept(ODD, "move forward 50 m").fails_with("past the limit");
    chat.site.run(&["review", "accept", ODD]).fails_with("nothing shows what it means");
    chat.site.run(&["review", "dismiss", labelled]).ok();
    accept(ODD, "stop").ok();
    assert_eq!(listed(&chat).len(), 0);
    chat.say(ODD, "done", "Stopped");
    chat.site.sim().assert_never_commanded();
}

#[test]
fn a_lessons_file_that_was_edited_cannot_shadow_a_stop_and_a_broken_one_is_named() {
    let mut chat = Chat::start(FAST);
    chat.say(ODD, "refused", "");
    chat.site.run(&["review", "accept", ODD, "--as", "go to the charger"]).ok();
    let saved = std::fs::read_to_string(chat.site.path("agent/lessons.json")).unwrap();
    chat.site.write("agent/lessons.json", &saved.replace(ODD, "stop"));
    chat.restart_agentd(Signal::TERM);
    chat.say("stop", "done", "Stopped");
    chat.site.sim().assert_never_commanded();
    chat.site.write("agent/lessons.json", &saved.replace(r#""format": 1"#, r#""format": 2"#));
    chat.site.run(&["understand"]).fails_with("its lessons: format 2");
}

#[test]
fn a_place_that_keeps_failing_gets_a_suggestion_that_only_a_person_applies() {
    let chat = Chat::start(FAST);
    chat.site.run(&["places", "teach", "pillar", "--at", "-1.0,-1.4"]).ok();
    for tries in 0..3 {
        assert_eq!(listed(&chat).len(), 0, "after {tries} tries");
        chat.say("go to the pillar", "offering", "nearest spot");
    }
    let id = only_item(&chat, "suggested", "move pillar to");
    let item = listed(&chat).remove(0);
    assert!(item["text"].as_str().unwrap().contains("pillar failed 3 of 3 times"), "{item}");
    assert_eq!(item["action_ids"][2], chat.site.receipts()[0]["action_id"]);
    chat.site.sim().assert_never_commanded();

    chat.site.run(&["review", "accept", &id]).ok();
    chat.say("go to the pillar", "done", "Arrived at pillar");
    chat.site.run(&["review", "undo", "1"]).ok();
    chat.say("go to the pillar", "offering", "nearest spot");
}
