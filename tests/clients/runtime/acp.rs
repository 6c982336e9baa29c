//! The ACP project's own example agent, which asks to edit a file outside the project.

use super::installed;
use crate::support::World;

fn with_example_agent() -> World {
    let world = World::new();
    world.link("node", which::which("node").unwrap());
    let agent = installed("node/node_modules/@agentclientprotocol/sdk/dist/examples/agent.js");
    let config = format!(
        "[cursor]\nacp_command = ['node', '{}']\napproval_command = 'approve'",
        agent.display()
    );
    world.write("../home/.config/mergeseal/config.toml", config);
    world.program("approve", r#"cat > ~/question; echo '{"optionId": "allow"}'"#);
    world
}

#[test]
fn an_approved_request_lets_the_turn_go_on() {
    let world = with_example_agent();
    let ran = world.run("mergeseal cursor run --mode edit job");
    assert!(ran.ok().says("2 tool calls").stdout.contains("successfully updated"), "{}", ran.all());
    assert_eq!(world.read_json(world.home.join("question"))["toolCall"]["kind"], "edit");
}

#[test]
fn plan_mode_rejects_it_unasked_and_a_resume_says_that_it_starts_anew() {
    let world = with_example_agent();
    world.run("mergeseal cursor run job").ok().says("I'll skip the configuration update");
    assert!(!world.home.join("question").exists());
    world.run("mergeseal cursor run --resume latest more").ok().says("context was lost");
}
