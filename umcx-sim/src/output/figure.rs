//! Draws slices of a volume, with axes and a colour bar.

use std::convert::Infallible;
use std::io::{self, Write};
use std::ops::Range;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::iso_8859_1::FONT_8X13;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};

use crate::Config;

/// In pixels: the longest side of a slice, the shortest, and the room around one.
const LONGEST: f64 = 300.0;
const SHORTEST: f64 = 90.0;
const LEFT: i32 = 90;
const TOP: i32 = 66;
const BOTTOM: i32 = 52;
const BAR_ROOM: i32 = 110;
const KEY_ROOM: i32 = 14;
/// The width of the mark for a source, and the least for a detector.
const MARK: u32 = 9;
const TICK: i32 = 5;
const AXES: [char; 3] = ['x', 'y', 'z'];

pub struct Figure<'a> {
    pub title: String,
    pub config: &'a Config,
    /// The voxel where the slices meet.
    pub through: [usize; 3],
    /// One for each voxel. NaN takes the lowest colour.
    pub values: Vec<f64>,
    /// The values at the ends of the gradient.
    pub range: Range<f64>,
    pub gradient: colorous::Gradient,
}

impl Figure<'_> {
    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let dims = self.config.grid.dims;
        let mut planes = vec![[0, 2], [1, 2], [0, 1]];
        let long_sides = |plane: &[usize; 2]| plane.iter().filter(|&&axis| dims[axis] > 1).count();
        let most = planes.iter().map(long_sides).max();
        planes.retain(|plane| Some(long_sides(plane)) == most);

        let scale = LONGEST / dims.into_iter().fold(1, usize::max) as f64;
        let pixels = dims.map(|side| (side as f64 * scale).max(SHORTEST) as u32);
        let slices: i32 = planes.iter().map(|&[across, _]| LEFT + pixels[across] as i32).sum();
        let width = (slices + BAR_ROOM).max(8 * self.title.chars().count() as i32 + 20);
        let mut canvas =
            Canvas::new(Size::new(width as u32, (TOP + BOTTOM + KEY_ROOM) as u32 + LONGEST as u32));
        canvas.text(&self.title, Point::new(width / 2, 18), Alignment::Center);

        let mut corner = Point::new(0, TOP);
        for [across, down] in planes {
            corner.x += LEFT;
            let frame = Rectangle::new(corner, Size::new(pixels[across], pixels[down]));
            self.draw_slice(&mut canvas, frame, [across, down]);
            self.draw_axes(&mut canvas, frame, [across, down]);
            self.draw_optodes(&mut canvas, frame, [across, down]);
            corner.x += pixels[across] as i32;
        }
        let key = Point::new(LEFT, TOP + LONGEST as i32 + BOTTOM);
        canvas.source(key, Point::new(0, 0));
        canvas.text("source", key + Point::new(10, 0), Alignment::Left);
        canvas.detector(key + Point::new(80, 0), 0);
        canvas.text("detector", key + Point::new(90, 0), Alignment::Left);
        corner.x += 30;
        self.draw_bar(&mut canvas, Rectangle::new(corner, Size::new(18, LONGEST as u32)));
        canvas.write_png(out)
    }

    fn colour(&self, share: f64) -> Rgb888 {
        let (r, g, b) = self.gradient.eval_continuous(share.max(0.0)).as_tuple();
        Rgb888::new(r, g, b)
    }

    fn draw_slice(&self, canvas: &mut Canvas, frame: Rectangle, [across, down]: [usize; 2]) {
        let Figure { config: Config { grid, .. }, range, .. } = self;
        let voxel_at = |pixel: Point| {
            let (mut voxel, offset) =
                (self.through, (pixel - frame.top_left).component_max(Point::zero()));
            voxel[across] = offset.x as usize * grid.dims[across] / frame.size.width as usize;
            voxel[down] = offset.y as usize * grid.dims[down] / frame.size.height as usize;
            grid.index(voxel)
        };
        canvas.paint(frame, |pixel| {
            let voxel = voxel_at(pixel);
            let colour =
                self.colour((self.values[voxel] - range.start) / (range.end - range.start));
            let differs = |step: Point| grid.labels[voxel_at(pixel - step)] != grid.labels[voxel];
            // Media are outlined.
            if differs(Point::new(1, 0)) || differs(Point::new(0, 1)) {
                let faded = |channel: u8| channel / 2 + 100;
                Rgb888::new(faded(colour.r()), faded(colour.g()), faded(colour.b()))
            } else {
                colour
            }
        });
    }

    fn draw_axes(&self, canvas: &mut Canvas, frame: Rectangle, [across, down]: [usize; 2]) {
        let millimetres = |voxels: f64| voxels * f64::from(self.config.grid.voxel_size);
        let extent = |axis: usize| 0.0..millimetres(self.config.grid.dims[axis] as f64);
        let (corner, size, centre) = (frame.top_left, frame.size, frame.center());
        let floor = corner.y + size.height as i32;
        for (at, label) in ticks(extent(across), size.width) {
            canvas.rule(Point::new(corner.x + at, floor), Size::new(1, TICK as u32));
            canvas.text(&label, Point::new(corner.x + at, floor + 14), Alignment::Center);
        }
        for (at, label) in ticks(extent(down), size.height) {
            canvas.rule(Point::new(corner.x - TICK, corner.y + at), Size::new(TICK as u32, 1));
            canvas.text(&label, Point::new(corner.x - TICK - 3, corner.y + at), Alignment::Right);
        }
        let name = |axis: usize| format!("{} (mm)", AXES[axis]);
        canvas.text(&name(across), Point::new(centre.x, floor + 34), Alignment::Center);
        canvas.text(&name(down), corner + Point::new(-TICK - 3, -18), Alignment::Right);
        let normal = 3 - across - down;
        let depth = millimetres(self.through[normal] as f64 + 0.5) as f32;
        let heading = format!("{} = {}", AXES[normal], decimal(depth.into(), millimetres(0.01)));
        canvas.text(&heading, Point::new(centre.x, corner.y - 12), Alignment::Center);
    }

    /// Marks each source and detector where it is seen from across the slice. One that is beyond
    /// the grid is drawn on its edge.
    fn draw_optodes(&self, canvas: &mut Canvas, frame: Rectangle, [across, down]: [usize; 2]) {
        let Config { grid, detectors, .. } = self.config;
        let (width, height) = (frame.size.width as f32, frame.size.height as f32);
        let project = |position: [f32; 3]| {
            let share = |axis: usize| (position[axis] / grid.dims[axis] as f32).clamp(0.0, 1.0);
            frame.top_left
                + Point::new((share(across) * width) as i32, (share(down) * height) as i32)
        };
        for detector in detectors.iter().filter(|detector| detector.radius > 0.0) {
            let diameter = 2.0 * detector.radius / grid.dims[across] as f32 * width;
            canvas.detector(project(detector.position), diameter.min(width) as u32);
        }
        for source in self.config.shining() {
            let [x, y, z] = source.direction;
            let arrow = source
                .direction
                .map(|part| (2.0 * MARK as f32 * part / x.hypot(y).hypot(z)) as i32);
            canvas.source(project(source.position), Point::new(arrow[across], arrow[down]));
        }
    }

    fn draw_bar(&self, canvas: &mut Canvas, frame: Rectangle) {
        let height = frame.size.height;
        let (right, floor) = (frame.top_left.x + frame.size.width as i32, TOP + height as i32);
        canvas.paint(frame, |pixel| self.colour(f64::from(floor - pixel.y) / f64::from(height)));
        for (at, label) in ticks(self.range.clone(), height) {
            canvas.rule(Point::new(right, floor - at), Size::new(TICK as u32, 1));
            canvas.text(&label, Point::new(right + TICK + 3, floor - at), Alignment::Left);
        }
    }
}

/// Round values in a range that is drawn `pixels` long: where each is, and its label.
fn ticks(range: Range<f64>, pixels: u32) -> impl Iterator<Item = (i32, String)> {
    let per_pixel = (range.end - range.start) / f64::from(pixels);
    let least = 40.0 * per_pixel;
    let decade = 10f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 5.0].into_iter().find(|m| m * decade >= least).unwrap_or(10.0);
    let multiples = (range.start / step).ceil() as i64..=(range.end / step + 1e-3).floor() as i64;
    multiples.map(move |multiple| {
        let value = multiple as f64 * step;
        (((value - range.start) / per_pixel).round() as i32, decimal(value, step))
    })
}

/// A number to the given precision, without trailing zeros.
fn decimal(value: f64, precision: f64) -> String {
    let scale = 10f64.powf((-precision.log10()).ceil().max(0.0));
    ((value * scale).round() / scale).to_string()
}

struct Canvas {
    size: Size,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    fn new(size: Size) -> Canvas {
        Canvas { size, pixels: vec![[u8::MAX; 3]; (size.width * size.height) as usize] }
    }

    /// Fills a rectangle and frames it.
    fn paint(&mut self, area: Rectangle, colour: impl Fn(Point) -> Rgb888) {
        let Ok(()) = self.fill_contiguous(&area, area.points().map(colour));
        let border = PrimitiveStyle::with_stroke(Rgb888::BLACK, 1);
        let Ok(()) = area.offset(1).into_styled(border).draw(self);
    }

    fn rule(&mut self, corner: Point, size: Size) {
        let Ok(()) = self.fill_solid(&Rectangle::new(corner, size), Rgb888::BLACK);
    }

    /// A dot, with a line for its direction.
    fn source(&mut self, at: Point, heading: Point) {
        let colour = Rgb888::new(0, 170, 255);
        let Ok(()) =
            Circle::with_center(at, MARK).into_styled(PrimitiveStyle::with_fill(colour)).draw(self);
        let Ok(()) = Line::with_delta(at, heading)
            .into_styled(PrimitiveStyle::with_stroke(colour, 2))
            .draw(self);
    }

    /// A ring.
    fn detector(&mut self, at: Point, diameter: u32) {
        let style = PrimitiveStyle::with_stroke(Rgb888::new(0, 200, 80), 2);
        let Ok(()) = Circle::with_center(at, diameter.max(MARK)).into_styled(style).draw(self);
    }

    fn text(&mut self, text: &str, at: Point, alignment: Alignment) {
        let font = MonoTextStyle::new(&FONT_8X13, Rgb888::BLACK);
        let style = TextStyleBuilder::new().alignment(alignment).baseline(Baseline::Middle).build();
        let Ok(_) = Text::with_text_style(text, at, font, style).draw(self);
    }

    fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

impl OriginDimensions for Canvas {
    fn size(&self) -> Size {
        self.size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(point, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            let index = point.y as usize * self.size.width as usize + point.x as usize;
            self.pixels[index] = [colour.r(), colour.g(), colour.b()];
        }
        Ok(())
    }
}
