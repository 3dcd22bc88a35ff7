use std::{
    fs::{self, File},
    path::PathBuf,
};

use serde_json::json;

use super::*;
use crate::fixtures::{FLOAT, array, body, text};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("test-data").join(name)
}

fn contents(name: &str, element: &Type) -> String {
    read(&disk::Disk, &data(name), element, 1000).map_or_else(|error| error, |it| text(&it))
}

#[test]
fn numpy_files_in_any_order_of_bytes_and_axes() {
    for name in ["grid.npy", "fortran.npy", "big-endian.npy"] {
        let want = array(&FLOAT, json!([[0, 1, 2], [3, 4, 5]]));
        assert_eq!(read(&disk::Disk, &data(name), &FLOAT, 1000), Ok(want), "{name}");
    }
}

#[test]
fn vectors_and_structs_with_and_without_padding() {
    assert_eq!(contents("grid.npy", &Type::Vector(Scalar::Float, 3)), "0 1 2, 3 4 5");
    assert_eq!(contents("padded.npy", &Type::Vector(Scalar::Float, 3)), "0 1 2, 4 5 6");
    assert_eq!(contents("packed.npy", &body()), "1 2 3 4 5 6");
    assert_eq!(contents("aligned.npy", &body()), "1 2 3 4 5 6");
}

#[test]
fn only_an_expected_file_may_have_another_type() {
    assert_eq!(
        contents("doubles.npy", &FLOAT),
        "holds float64, but the kernel takes float. Convert it with .astype(numpy.float32)"
    );
    assert_eq!(
        text(&read_expected(&disk::Disk, &data("doubles.npy"), &FLOAT).unwrap()),
        "0, 1, 2, 3, 4, 5"
    );
}

#[test]
fn pictures_take_the_channels_and_the_scale_of_the_element() {
    for name in ["colour.png", "palette.png"] {
        assert_eq!(contents(name, &Type::Vector(Scalar::UChar, 4)), "255 0 51 255, 0 102 0 255");
    }
    assert_eq!(contents("colour.png", &FLOAT), "1, 0, 0.2, 0, 0.4, 0");
    assert_eq!(contents("deep.png", &Type::Scalar(Scalar::UShort)), "0, 13107");
    assert_eq!(contents("deep.png", &Type::Vector(Scalar::UChar, 3)), "0 0 0, 51 51 51");
}

#[test]
fn what_is_written_is_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let pixels =
        |scalar, n| array(&Type::of(scalar, n), json!(vec![1; 12 * n])).with_width(Some(4));
    let bodies = array(&body(), json!([1, { "position": [1, 2, 3], "kind": 4, "ids": [5, 6] }]));
    for (name, array) in [
        ("a.npy", pixels(Scalar::Half, 3)),
        ("b.NPY", bodies.clone()),
        ("c.bin", bodies.clone()),
        ("f.csv", bodies),
        ("g.tsv", array(&FLOAT, json!([[0.1, -1e-30], ["inf", 1234.567]]))),
        ("h.csv", array(&Type::Scalar(Scalar::ULong), json!([u64::MAX, 0]))),
        ("d.png", pixels(Scalar::UShort, 1)),
        ("e.png", pixels(Scalar::Float, 4)),
    ] {
        let path = folder.path().join(name);
        write(&mut File::create(&path).unwrap(), &path, &array, None).unwrap();
        assert_eq!(read(&disk::Disk, &path, array.element(), 1000), Ok(array), "{name}");
    }
}

#[test]
fn a_bad_file_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let check = |name: &str, bytes: &[u8], says: &str| {
        fs::write(folder.path().join(name), bytes).unwrap();
        let error = read(&disk::Disk, &folder.path().join(name), &FLOAT, 1000).unwrap_err();
        assert!(error.contains(says), "{error}");
    };
    let grid = fs::read(data("grid.npy")).unwrap();
    check("a.npy", &grid[..grid.len() - 1], "cut short: 23 of 24 bytes");
    check("a.npy", b"1, 2, 3", "not a NumPy file");
    check("a.npy", &fs::read(data("complex.npy")).unwrap(), "a.real, a.imag");
    check("a.JPG", &grid, "is a .jpg picture, which is not supported. Use .png");
    check("a.npz", &grid, "one .npy file for each array");
    check("a.png", &grid, "not a PNG");
    check("a.bin", &[0; 7], "has 7 bytes");
    check("a.bin", &[], "is empty");
    check("a.bin", &[0; 2048], "holds 2 KiB, but the device takes at most 1000 B");
    assert_eq!(contents("absent.npy", &FLOAT), "does not exist");
    assert_eq!(contents("", &FLOAT), "is not a regular file");
    assert!(contents("grid.npy", &Type::Vector(Scalar::Float, 4)).contains("has 6 numbers"));
}

const PAIR: Type = Type::Vector(Scalar::Float, 2);

#[test]
fn numpy_fields_are_matched_by_name() {
    assert_eq!(contents("shuffled.npy", &body()), "1 2 3 4 5 6");
    assert_eq!(contents("y-then-x.npy", &PAIR), "2 1");
    assert!(contents("y-then-x.npy", &body()).contains("nothing that fits `position.x`"));
}

#[test]
fn complex_numbers_are_pairs() {
    assert_eq!(contents("wave.npy", &Type::Vector(Scalar::Double, 2)), "1 2, 3 4");
    assert!(contents("wave.npy", &PAIR).ends_with(".astype(numpy.complex64)"));
    assert_eq!(read(&disk::Disk, &data("complex.npy"), &PAIR, 1000).unwrap().grid(), Some((3, 2)));
}

#[test]
fn a_picture_takes_only_values_that_fit_or_a_stated_range() {
    let save = |element: &Type, values, range| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        let saved = write(
            &mut File::create(&path).unwrap(),
            &path,
            &array(element, json!([values])),
            range,
        );
        saved.map_or_else(
            |error| error,
            |()| text(&read(&disk::Disk, &path, &Type::Scalar(Scalar::UChar), 1000).unwrap()),
        )
    };
    assert_eq!(save(&FLOAT, json!([0, 0.2, 1.000001]), None), "0, 51, 255");
    assert!(save(&FLOAT, json!([0, 100]), None).ends_with("\"range\": [0, 100]"));
    assert!(save(&FLOAT, json!([-1, 1]), None).contains("would clip"));
    assert!(save(&FLOAT, json!([0, 1e-9]), None).contains("would blacken"));
    assert!(save(&FLOAT, json!([0, "nan"]), Some([0.0, 1.0])).contains("NaN"));
    assert!(save(&Type::Scalar(Scalar::UInt), json!([0, 256]), None).contains("takes 0 to 255"));
    assert_eq!(save(&FLOAT, json!([-5, 20, 100]), Some([0.0, 100.0])), "0, 51, 255");
}

fn table(bytes: impl AsRef<[u8]>, element: &Type) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), bytes).unwrap();
    read(&disk::Disk, &folder.path().join("a.csv"), element, 1000)
        .map_or_else(|error| error, |it| text(&it))
}

#[test]
fn tables_as_people_save_them() {
    for saved in [
        "1.5,-2\n3,4000\n",
        "1.5, -2\r3, 4000",
        "\u{feff}a;b\r\n1,5;-2\r\n;\r\n3;4.000\r\n\r\n",
        "sep=;\n1,5;−2\n3;4\u{a0}000\n",
        "Results,,\n,,\nleft,right,\n\"1.5\",\"-2\",\n3,\"4,000\",\n",
        "# by numpy, run 7\n# a b\n1.5e+00 -2.0e+00\n  3   4e3\n",
        ",0,1\n0,1.5,-2\n1,3,4000\n",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",3,4000\n",
        "1.5\t-2\n3\t4000\n",
        "value\n1.5\n-2\n3\n4000\n",
    ] {
        assert_eq!(table(saved, &FLOAT), "1.5, -2, 3, 4000", "{saved:?}");
    }
    let utf_16: Vec<u8> = "\u{feff}µ\tb\n1\t2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(table(utf_16, &FLOAT), "1, 2");
    assert_eq!(table(b"\xb5m\n1\n", &FLOAT), "1");
}

#[test]
fn columns_are_matched_by_name() {
    assert_eq!(table("label,Y,X\nfirst,1,2\n", &PAIR), "2 1");
    assert_eq!(table("re,im\n1,2\n", &PAIR), "1 2");
    assert!(table("y,z\n1,2\n", &PAIR).contains("nothing that fits `x`"));
}

#[test]
fn a_doubtful_cell_is_named_and_never_skipped() {
    for (saved, says) in [
        ("1,2\n\n3\n", "has an empty cell on line 3, column 2"),
        ("1x\n2\n", "\"1x\", which is not a number, on line 1"),
        ("a\n#DIV/0!\n2\n", "not a number, on line 2"),
        ("1,2\r\nTotal,3\r\n", "not a number, on line 2, column 1"),
        ("1,234;5\n", "may be a fraction or thousands"),
        ("1.5;2,5\n", "\"2,5\", which is not a number"),
        ("value\n1,5\n2,25\n", "If the comma is a decimal mark"),
        ("a,b\n1,2\n3,4,5\n", "without a heading on line 3"),
        ("1e99\n", "which float cannot hold"),
        ("a,b\n", "has no numbers"),
    ] {
        assert!(table(saved, &FLOAT).contains(says), "{saved:?}: {}", table(saved, &FLOAT));
    }
    assert!(table("1,2,3\n4,5,6\n", &PAIR).contains("2 rows of 3 numbers"));
}
