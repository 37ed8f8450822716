"""The smallest data that each built-in dataset trains on."""

import json

import numpy as np
from contests import downloads
from PIL import Image

import frame
import frame_wildlife.catalog
from frame_plugins.datasets.simulated.species import write_landscape

PHOTOS = [(f"{name}{number}.jpg", name) for name in "123456" for number in range(2)]


def photos(folder, pattern="{file}"):
    for seed, (file, name) in enumerate(PHOTOS):
        picture(folder / pattern.format(file=file, name=name, number=int(file[:2])), seed)


def picture(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path)


def text(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def rows(pattern):
    return [pattern.format(file=file, name=name, number=int(file[:2])) for file, name in PHOTOS]


def photo_table(folder):
    photos(folder)
    text(folder / "photos.csv", "path,identity", *rows("{file},{name}"))


def photo_folders(folder):
    photos(folder, "{name}/{file}")


def combined(folder):
    photo_table(folder / "lions")
    photo_folders(folder / "tigers")


def wildbook(folder):
    photos(folder)
    header = "Encounter.mediaAsset0,Encounter.individualID"
    text(folder / "sheet.csv", header, *rows("{file},{name}"))


def wildme_coco(folder):
    photos(folder, "images/train2020/{file}")
    coco = {
        "categories": [{"id": 0, "name": "zebra"}],
        "images": [{"id": n, "file_name": file} for n, (file, _) in enumerate(PHOTOS)],
        "annotations": [
            {"image_id": n, "category_id": 0, "bbox": [4, 4, 40, 30], "name": name}
            for n, (_, name) in enumerate(PHOTOS)
        ],
    }
    text(folder / "annotations/instances_train2020.json", json.dumps(coco))


def camtrap_dp(folder):
    photos(folder)
    text(folder / "datapackage.json", "{}")
    text(folder / "media.csv", "mediaID,deploymentID,filePath", *rows("m{number},d1,{file}"))
    header = "mediaID,observationType,individualID"
    text(folder / "observations.csv", header, *rows("m{number},animal,{name}"))


def megadetector(folder):
    photo_folders(folder)
    found = [{"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.5, 0.5]}]
    images = [{"file": file, "detections": found} for file in rows("{name}/{file}")]
    text(folder / "found.json", json.dumps({"images": images}))


def atrw(folder):
    photos(folder, "atrw_reid_train/train/{file}")
    text(folder / "atrw_anno_reid_train/reid_list_train.csv", *rows("{name},{file}"))


def elpephants(folder):
    photos(folder, "images/{name}_{file}")
    lines = rows("0\t{name}_{file}")
    text(folder / "train.txt", *lines[:8])
    text(folder / "val.txt", *lines[8:])


def ipanda50(folder):
    photos(folder, "iPanda50-images/{name}/{file}")


def pigeons(folder):
    photos(folder, "{name}/{name}_frame_{number:05d}.jpg")
    text(folder / "BB_Pigeons_1.csv", *rows("{name},0,0,9,9,frame_{number:05d}.jpg,64,64"))


def sealid(folder):
    photos(folder, "full images/source_database/{file}")
    lines = rows("{name},{file},database")
    text(folder / "full images/annotation.csv", "class_id,file,reid_split", *lines)


def wildlife71(folder):
    photos(folder, "images/{name}_1_{file}")


def catalog(folder):
    photo_folders(folder / "photos")
    quick = ["train.epochs=0", "observers.report=null"]
    run = frame.run("baselines/vit", quick, profile="smoke", out=folder / "run")
    with frame_wildlife.catalog.Catalog(folder / "herd.db", run, locator="none") as opened:
        opened.enroll(folder / "photos")
    return folder / "herd.db"


def observation_table(folder):
    write_landscape(folder / "landscape", 60)
    return folder / "landscape"


def gbif(folder):
    header = "gbifID\tspecies\tspeciesKey\tdecimalLatitude\tdecimalLongitude"
    text(folder / "0001.csv", header, *rows("{number}\tMorus {name}\t{name}\t{number}.5\t{name}.5"))


def nceas(folder):
    lines = rows("s{number},sp{name},{number}.5,{name}.5,1,birds,{number}")
    text(folder / "train_po.csv", "siteid,spid,x,y,occ,group,rain", *lines)


def geolifeclef(folder):
    header = "observation_id;latitude;longitude;species_id;subset"
    lines = rows("100000{number};{number}.5;1.5;{name};train")
    text(folder / "observations/observations_fr_train.csv", header, *lines)
    for ending in ("rgb", "near_ir"):
        photos(folder, "patches-fr/{number}/00/100000{number}_" + ending + ".jpg")


def geolifeclef_surveys(folder):
    downloads.of_2023(folder, downloads.sites(16, 3_000_000), downloads.sites(2, 3))
