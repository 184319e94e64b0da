"""A search by photo shows the variant in that photo's colours."""

from helpers import encoded
from PIL import Image

from sketchspace import Index


def shown(index, hit):
    return index.path_of(hit.product["picture"]).rpartition("/")[2]


def test_one_shape_in_several_colours(index, photos, tmp_path):
    red, green, blue = Image.open(photos / "teapots/teapot-01.jpg").split()
    orders = {"a": (red, green, blue), "b": (green, blue, red), "c": (blue, red, green)}
    rows = ["id,item_group_id,title,image_link,price,color"]
    for name, bands in orders.items():
        Image.merge("RGB", bands).save(photos / f"{name}.png")
        rows.append(f"{name},pot,Pot,{name}.png,5,hue{name}")
    (tmp_path / "feed.csv").write_text("\n".join([*rows, ""]))
    index.update(products=tmp_path / "feed.csv")
    for name, bands in orders.items():
        photo = encoded(Image.merge("RGB", bands).reduce(2), "JPEG")
        (hit,) = index.search(photo=photo, where="product")
        assert shown(index, hit) == hit.path == f"{name}.png"
        assert shown(index, index.search(photo=photo, where="color=hueb")[0]) == "b.png"


def test_lumas_jackets(data, tmp_path):
    index, luma = Index(tmp_path / "index"), data / "luma"
    index.update(luma / "photos/m", products=luma / "magento-export.csv", features="shape")
    for file in luma.glob("photos/m/j/mj0[12]-*"):
        assert shown(index, index.search(photo=file)[0]) == f"{file.name.split('_')[0]}_main.jpg"
