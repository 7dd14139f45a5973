//! Wherever method lookup finds a marked method, the search for its sibling finds that too.

use offload::prelude::*;

agree_with_native!(
    a_call_chooses_among_the_impls_of_a_generic_trait,
    each_kind_of_receiver_is_found,
);
offload_tests::on_every_device!(a_type_that_contains_itself_through_a_box_or_aliases_is_refused);

#[derive(Clone, Copy, Offload)]
struct Gain(u32);

#[offload]
trait Applies<To> {
    fn applied(&self, to: To) -> To;
}

#[offload]
impl Applies<u32> for Gain {
    fn applied(&self, to: u32) -> u32 {
        self.0 * to
    }
}

#[offload]
impl Applies<bool> for Gain {
    fn applied(&self, to: bool) -> bool {
        to ^ (self.0 > 9)
    }
}

#[offload]
fn a_call_chooses_among_the_impls_of_a_generic_trait(seed: u32) -> (u32, bool) {
    (Gain(seed).applied(3), Gain(seed).applied(true))
}

#[offload]
trait Raise {
    fn raise(self) -> u32;
}

#[offload]
impl Raise for &mut Gain {
    fn raise(self) -> u32 {
        self.0 += 1;
        self.0
    }
}

#[offload]
trait Halve {
    fn halve(&mut self);
}

#[offload]
impl Halve for Gain {
    fn halve(&mut self) {
        self.0 /= 2;
    }
}

#[offload]
fn each_kind_of_receiver_is_found(seed: u32) -> (u32, u32, usize) {
    let mut gain = Gain(seed);
    gain.halve();
    let borrowed = &mut gain;
    borrowed.halve();
    let (cells, raised) = ([seed; 3], gain.raise());
    let far = &&&&cells;
    (raised, far[0], far.iter().filter(|cell| **cell > 9).count())
}

type Branches = Vec<Branch>;
type Trees = Vec<Tree>;

#[derive(Offload)]
struct Tree(Branches);

#[derive(Offload)]
struct Branch(Trees);

#[offload]
fn a_type_that_contains_itself_through_a_box_or_aliases_is_refused() {
    #[derive(Offload)]
    enum Chain {
        End,
        Link(Box<Chain>),
    }
    let (chain, mut links) = (Chain::Link(Box::new(Chain::End)), 0);
    offload_tests::assert_panics(&["Chain", "contains itself"], || {
        #[offload(reduction(+: links))]
        for _ in 0..2 {
            links += matches!(chain, Chain::Link(_)) as u32;
        }
    });
    let trees = vec![Tree(vec![Branch(Vec::new())])];
    offload_tests::assert_panics(&["Tree", "contains itself"], || {
        let mut branches = 0;
        #[offload(reduction(+: branches))]
        for i in 0..trees.len() {
            branches += trees[i].0.len();
        }
        branches
    });
}
