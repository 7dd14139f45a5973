//! Trait objects that loops change, and that regions keep on the device.

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(as_the_serial_loop, stay_in_a_region, under_the_diff, in_teams, refusals);

#[offload]
trait Agent: std::fmt::Debug {
    fn step(&mut self, dt: f32);
    fn energy(&self) -> f32;

    fn step_twice(&mut self, dt: f32) {
        self.step(dt);
        self.step(dt);
    }
}

#[derive(Debug, Offload)]
enum Walker {
    Resting,
    Moving(f32),
}

#[offload]
impl Agent for Walker {
    fn step(&mut self, dt: f32) {
        *self = Walker::Moving(self.energy() + dt);
    }

    fn energy(&self) -> f32 {
        if let Walker::Moving(at) = self { *at } else { 0.0 }
    }
}

#[derive(Debug, Offload)]
struct Swarm {
    steps: u32,
    speeds: Vec<f32>,
    heights: Array<f32>,
    followers: Vec<Box<dyn Agent>>,
}

#[offload]
impl Agent for Swarm {
    fn step(&mut self, dt: f32) {
        self.steps += 1;
        self.speeds.iter_mut().for_each(|speed| *speed += dt);
        self.heights[1] += self.speeds[0];
        for follower in &mut self.followers {
            follower.as_mut().step(2.0 * dt);
        }
    }

    fn energy(&self) -> f32 {
        self.heights[1] + self.followers.iter().map(|follower| follower.energy()).sum::<f32>()
    }
}

fn walkers(count: usize) -> Vec<Box<dyn Agent>> {
    let walker = |k| if k % 3 == 0 { Walker::Resting } else { Walker::Moving(k as f32) };
    (0..count).map(|k| Box::new(walker(k)) as _).collect()
}

fn agents() -> Vec<Box<dyn Agent>> {
    let swarm = |followers| {
        Box::new(Swarm { steps: 0, speeds: vec![1.0; 3], heights: Array::zeros([2]), followers })
    };
    let mut agents = walkers(9);
    agents.insert(2, swarm(walkers(2)));
    agents.push(swarm(vec![swarm(walkers(1))]));
    agents
}

#[track_caller]
fn assert_stepped(mut expected: Vec<Box<dyn Agent>>, steps: usize, agents: &[Box<dyn Agent>]) {
    expected.iter_mut().for_each(|agent| (0..steps).for_each(|_| agent.step(0.5)));
    assert_eq!(format!("{agents:?}"), format!("{expected:?}"));
}

#[offload]
fn step_all(agents: &mut [Box<dyn Agent>]) {
    #[offload]
    for agent in agents.iter_mut() {
        agent.step(0.5);
    }
}

#[offload]
fn as_the_serial_loop() {
    let mut all = agents();
    step_all(&mut all);
    let mut borrowed = Vec::from_iter(all.iter_mut().map(|agent| &mut **agent));
    #[offload(map(tofrom: borrowed))]
    for i in 0..borrowed.len() {
        borrowed[i].step_twice(0.5);
    }
    assert_stepped(agents(), 3, &all);
}

/// The bytes that each step after the first has moved.
#[offload]
fn steps_in_a_region(make: fn() -> Vec<Box<dyn Agent>>) -> u64 {
    let (mut all, mut moved, mut energy) = (make(), Vec::new(), 0.0f32);
    #[offload(data, map(tofrom: all))]
    {
        for _ in 0..3 {
            #[offload]
            for agent in all.iter_mut() {
                agent.step(0.5);
            }
            let stats = Device::current().stats();
            moved.push(stats.bytes_to_device + stats.bytes_to_host);
        }
        #[offload(update(host: all))]
        assert_stepped(make(), 3, &all);
        #[offload(map(tofrom: all), reduction(max: energy))]
        for i in 0..all.len() {
            all[i].step(0.5);
            energy = energy.max(all[i].energy());
        }
    }
    assert_stepped(make(), 4, &all);
    assert_eq!(energy, all.iter().map(|agent| agent.energy()).fold(0.0, f32::max));
    moved[2] - moved[1]
}

fn stay_in_a_region() {
    steps_in_a_region(agents);
    steps_in_a_region(|| walkers(3));
    if !Device::current().is_cpu() {
        let alone = Device::current().with_memory_limit(1 << 20);
        assert_eq!(alone.scope(|| steps_in_a_region(|| walkers(100))), 0);
    }
}

fn under_the_diff() {
    let mut all = agents();
    Diff::between(Device::cpu(), Device::current()).run(|| step_all(&mut all)).assert_clean();
    assert_stepped(agents(), 1, &all);
}

#[offload]
fn in_teams() {
    let mut all = agents();
    #[offload(target, map(tofrom: all))]
    for _ in 0..2 {
        #[offload(team)]
        for i in 0..all.len() {
            all[i].step(0.5);
        }
    }
    assert_stepped(agents(), 2, &all);
    assert_panics(&["`team` loop", "`all"], || {
        #[offload(target, map(tofrom: all))]
        {
            #[offload(team)]
            for i in 1..all.len() {
                let dt = all[i - 1].energy();
                all[i].step(dt);
            }
        }
    });
}

#[derive(Debug, Offload)]
struct Pointing<'a>(&'a [f32]);

#[offload]
impl Agent for Pointing<'_> {
    fn step(&mut self, _: f32) {
        self.0 = &self.0[1..];
    }

    fn energy(&self) -> f32 {
        self.0[0]
    }
}

#[offload]
fn refusals() {
    let mut all = walkers(8);
    assert_panics(&["`all[_]` that another writes too"], || {
        #[offload(map(tofrom: all))]
        for i in 0..8 {
            all[i / 2].step(1.0);
        }
    });
    assert_panics(&["cannot come back"], || step_all(&mut [Box::new(Pointing(&[1.0, 2.0]))]));
}
