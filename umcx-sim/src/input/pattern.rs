//! `Optode.Source.Pattern`: the images of a pattern source.

use super::array::{self, Element, Fastest, NdArray};
use super::{Node, Reader, npy};
use crate::Result;

/// The file that holds the images, if one does.
pub fn file<'a>(image: &Node<'a>) -> Option<Node<'a>> {
    [image.get("Data"), image.clone()].into_iter().find(|name| name.value.is_string())
}

/// The weights of images whose `shape` is their count and their sides, first index fastest.
/// `Config::validate` compares their number with that shape.
pub fn weights(image: &Node, shape: [usize; 4], reader: &mut Reader) -> Result<Vec<f32>> {
    let data = if image.get("Data").is_absent() { image.clone() } else { image.get("Data") };
    if let Some(name) = file(image) {
        if name.text()?.to_ascii_lowercase().ends_with(".npy") {
            return by_index(&npy::read(&reader.read(&name)?, &name)?, shape, &name);
        }
        let shape = if shape[0] == 1 { &shape[1..] } else { &shape };
        return Ok(reals(array::raw_file(&name, Element::F32, shape, reader)?.iter()));
    }
    if let Some(order) = array::stated_order(&data)? {
        return by_index(&array::jdata(&data, order)?, shape, &data);
    }
    let array = match array::is_jdata(&data) {
        true => array::jdata(&data, Fastest::Last)?,
        false => match array::any(&data) {
            Ok(rows) => rows,
            Err(_) => return Ok(reals(array::list(&data)?.iter())),
        },
    };
    let stored = reals(array.values.iter());
    if by_index(&array, shape, &data).is_ok_and(|as_written| as_written != stored) {
        let doubt = "as in MCX's binary, its values are read with x fastest, not as the [x, y] array \
                     that pmcx.run would take. For that, make it a JData array with \
                     \"_ArrayOrder_\": \"r\"; \"c\" keeps this reading";
        reader.warn(image, doubt);
    }
    Ok(stored)
}

fn reals(values: impl Iterator<Item = f64>) -> Vec<f32> {
    values.map(|value| value as f32).collect()
}

/// The weights of an array that is indexed [image, x, y, z], or is flat.
fn by_index(array: &NdArray, shape: [usize; 4], node: &Node) -> Result<Vec<f32>> {
    let long =
        |shape: &[usize]| shape.iter().copied().filter(|&side| side != 1).collect::<Vec<_>>();
    let (found, needed) = (long(&array.shape()), long(&shape));
    if found.len() > 1 && found != needed {
        return Err(node.error(format!("has the shape {found:?}, but the source needs {needed:?}")));
    }
    Ok(reals(array.first_fastest()))
}
