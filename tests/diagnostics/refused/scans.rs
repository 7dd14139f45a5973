use offload::prelude::*;

#[derive(Clone, Copy, Default, Offload)]
struct Force {
    x: f64,
    y: f64,
}

#[offload]
impl std::ops::AddAssign for Force {
    fn add_assign(&mut self, other: Force) {
        (self.x, self.y) = (self.x + other.x, self.y + other.y);
    }
}

#[offload]
fn whole_struct(forces: &[Force]) {
    let mut total = Force::default();
    #[offload(reduction(+: total))]
    for &force in forces {
        total += force;
    }
}

#[offload]
fn in_teams(out: &mut [u32]) {
    let outside = 0;
    #[offload(map(tofrom: out))]
    for i in 0..4 {
        let mut sum = outside;
        #[offload(team, scan(+: outside))]
        for _ in 0..8 {}
        #[offload(team, scan(+: sum))]
        for _ in 0..8 {
            sum *= 2;
        }
        #[offload(team, independent(out))]
        for k in 0..8 {
            out[i * 8 + k] = sum;
        }
    }
}

fn main() {}
