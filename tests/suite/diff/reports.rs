//! Heat maps. The page and the JUnit file are tested by real parsers, in `tests/python`.

use super::{HEIGHT, WIDTH, diff, ramp, save_ramp};
use crate::support::run::Scratch;
use proxyocc::formats::exr;

#[test]
fn the_heat_map_shows_each_kind_of_error_in_its_place() {
    let scratch = Scratch::new();
    let edit = |green: &mut [f32]| {
        green[1] += 1e-5;
        green[WIDTH + 2] += 0.5;
        green[2 * WIDTH + 3] = f32::NAN;
    };
    exr::write(&scratch.path("out/a.exr"), &ramp(edit)).unwrap();
    save_ramp(&scratch, "gold/a.exr", 0.0);
    let args = ["out", "gold", "--report", "report"];
    diff(&scratch, 1, &args);

    let path = scratch.path("report/heat/a.exr.heat.png");
    let map = image::open(&path).unwrap().into_rgb8();
    assert_eq!(map.dimensions(), (WIDTH as u32, HEIGHT as u32));
    assert_eq!(map.pixels().filter(|pixel| pixel.0 != [0; 3]).count(), 3);
    let [within, over, special] = [(1, 0), (2, 1), (3, 2)].map(|at| map[at].0);
    assert!(within[2] > within[0] && within[2] < 200, "{within:?}");
    assert!(over[0] > 200 && over[0] > over[2], "{over:?}");
    assert_eq!(special, [0, 255, 255]);

    save_ramp(&scratch, "out/a.exr", 0.0);
    diff(&scratch, 0, &args);
    assert!(!path.exists(), "the map of a difference that is gone was kept");
}
