// A dispatch has at most 65,535 groups a side, so a long list of groups is folded into rows.

const GROUP_ROW = 8192u;

fn linear_group(group: vec3<u32>) -> u32 {
    return group.y * GROUP_ROW + group.x;
}

// The columns and rows of groups that hold a list of this length.
fn folded(length: u32) -> vec2<u32> {
    return vec2(min(length, GROUP_ROW), (length + GROUP_ROW - 1u) / GROUP_ROW);
}
