//! Settings that are allowed, but cannot give what their user expects.

use super::{
    Boundary, Choice, Config, DetectedFields, Detector, Emitter, Format, Quantity, cancels,
};
use crate::transport::voxels_near;

impl Config {
    /// What is probably not meant in settings that are [valid](Self::validate): a part that has no
    /// effect, or that can only give zeros. Each message starts with its key.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        let mut doubt = |holds: bool, key: &str, problem: &str| {
            if holds {
                doubts.push(format!("{key}: {problem}"));
            }
        };
        self.doubt_detectors(&mut doubt);
        self.doubt_sources(&mut doubt);
        self.doubt_output(&mut doubt);
        doubts
    }

    fn doubt_detectors(&self, doubt: &mut impl FnMut(bool, &str, &str)) {
        for (index, detector) in self.detectors.iter().enumerate() {
            doubt(
                self.output.detections && detector.radius >= 0.0 && !self.is_on_surface(detector),
                &format!("Optode.Detector[{index}]"),
                &format!("detector {} touches no surface that light can leave by", index + 1),
            );
        }
        for (face, name) in ["-x", "-y", "-z", "+x", "+y", "+z"].into_iter().enumerate() {
            let problem = format!("the {name} face detects nothing, as no light leaves through it");
            doubt(self.detecting_faces[face] && self.is_closed(face), "Session.BCFlags", &problem);
        }
        let needed = DetectedFields::DETECTOR | DetectedFields::PATHS;
        let (key, output) = ("Session.DoSaveSeed", &self.output);
        doubt(output.seeds && !self.detects(), key, "no seeds are saved, as no photon is detected");
        let problem = "a replay also needs the fields D and P, which are not both saved";
        doubt(self.saves_seeds() && !output.fields.contains(needed), key, problem);
    }

    fn doubt_sources(&self, doubt: &mut impl FnMut(bool, &str, &str)) {
        let sources = self.shining();
        let keeps_ends = self.detects() && self.output.fields.contains(DetectedFields::DETECTOR);
        doubt(
            keeps_ends && sources.len() > 1 && !self.numbers_sources(),
            "Optode.Source",
            "with over 16 million pairs of a source and a detector, detected photons do not record \
             their source",
        );
        let is_mch = matches!(self.output.format, Format::Nii | Format::Mc2);
        doubt(
            keeps_ends && is_mch && self.lists_sources_apart(),
            "Session.OutputFormat",
            "a .mch has room for 255 sources and 65529 detectors, so it will not name each photon's \
             source; bnii, jnii and npy do, as srcid",
        );
        for (index, means) in sources[0].image_means().into_iter().enumerate() {
            let (key, number) = ("Optode.Source.Pattern", index + 1);
            doubt(means.1 == 0.0, key, &format!("pattern {number} is all dark"));
            let problem =
                format!("pattern {number} has mean 0, so its mean magnitude normalises it");
            doubt(cancels(means) && self.output.normalize, key, &problem);
        }
        let is_uneven = sources.iter().any(|source| {
            let is_shaded = matches!(
                source.emitter,
                Emitter::Pattern { .. } | Emitter::Fourier { .. } | Emitter::Fourier2d { .. }
            );
            is_shaded
                || (source.weight != sources[0].weight && self.source_choice == Choice::Together)
        });
        let problem = "as in MCX, a replay weighs photons by their paths, not their launch weights";
        doubt(self.is_jacobian() && is_uneven, "Optode.Source", problem);
        let (key, is_modulated) = ("Optode.Source.Frequency", self.maps().is_complex);
        let problem = "has no effect on this output type; use r";
        doubt(self.frequency != 0.0 && !is_modulated && self.output.volume, key, problem);
        doubt(self.frequency == 0.0 && is_modulated, key, "is 0, so the imaginary part is all 0");
    }

    fn doubt_output(&self, doubt: &mut impl FnMut(bool, &str, &str)) {
        let (output, labels) = (&self.output, &self.grid.labels);
        let problem = "roulette is off, as a replay weighs a photon by its path alone";
        doubt(self.min_energy > 0.0 && !self.plays_roulette(), "Session.MinEnergy", problem);
        if output.reflectance {
            let key = "Session.DoSaveRef";
            let problem = "no voxel has label 0, so there is nowhere to store the reflectance";
            doubt(!labels.contains(&0), key, problem);
            let problem = "has no effect on a Jacobian, or without the volume";
            doubt(self.is_jacobian() || !output.volume, key, problem);
        }
        if output.volume && output.quantity == Quantity::Energy {
            let absorbs = |voxel| labels[voxel] != 0 && self.medium_at(voxel).mua > 0.0;
            let mut seconds = self.mixtures.iter().flatten().filter(|it| it.share > 0.0);
            let absorbs = (0..labels.len()).any(absorbs)
                || seconds
                    .any(|it| self.media.get(it.label as usize).is_some_and(|it| it.mua > 0.0));
            let problem = "no medium absorbs, so the absorbed energy is 0 everywhere";
            doubt(!absorbs, "Session.OutputType", problem);
        }
    }

    fn is_closed(&self, face: usize) -> bool {
        matches!(self.boundaries[face], Boundary::Mirror | Boundary::Cyclic)
    }

    /// Whether a detector reaches a face through which light can leave the tissue.
    fn is_on_surface(&self, detector: &Detector) -> bool {
        let lets_out = |voxel: [isize; 3], face: usize| {
            let (axis, step) = (face % 3, if face < 3 { -1 } else { 1 });
            let mut beyond = voxel;
            beyond[axis] += step;
            let gap = |along: usize| {
                let offset = detector.position[along] - (voxel[along] as f32 + 0.5);
                if along == axis {
                    offset - 0.5 * step as f32
                } else {
                    (offset.abs() - 0.5).max(0.0)
                }
            };
            let is_open = self.grid.label_at(beyond).map_or(!self.is_closed(face), |it| it == 0);
            is_open && gap(0).hypot(gap(1)).hypot(gap(2)) < detector.radius
        };
        voxels_near(detector, self.grid.dims)
            .filter(|&voxel| self.grid.label_at(voxel).is_some_and(|label| label != 0))
            .any(|voxel| (0..6).any(|face| lets_out(voxel, face)))
    }
}
