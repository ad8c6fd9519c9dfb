//! Runs `docs/cookbook.md`: its imports, then each query against the answer that stands under it.

use std::fs;

use crate::support::{Lake, outcome, project};

#[test]
fn every_recipe_gives_the_answer_that_is_printed() {
    let (page, lake) = (fs::read_to_string(project("docs/cookbook.md")).unwrap(), Lake::new());
    for command in page.lines().filter_map(|line| line.strip_prefix("tracelake ")) {
        lake.stdout(&command.replace("fixtures/", "@"));
    }
    let recipes: Vec<_> = page.split("```sql\n-- -r ").skip(1).collect();
    assert!(recipes.len() >= 15);
    let mut wrong = String::new();
    for recipe in recipes {
        let ((result, query), answer) =
            recipe.split_once("```\n```text\n").map(|(sql, rest)| (sql.split_once('\n').unwrap(), rest)).unwrap();
        let given = outcome(lake.command(&format!("sql -r {result}")).arg(query));
        if !answer.starts_with(&format!("{}```", given.stdout)) || given.stdout.is_empty() {
            wrong += &format!("{query}{}{}\n", given.stdout, given.stderr);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
