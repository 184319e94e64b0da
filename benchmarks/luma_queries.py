"""Queries for Luma, written by a language model in the manner of shoppers.

Each comes with what the export must say of a right product: every value must be among its
categories or attributes, and `|` parts alternatives. `REPORTED` was written before anything was
measured. Only `TUNING` may guide a change.
"""

HOODIES = "Hoodies & Sweatshirts"
TANKS = "Tanks|Tank"
COTTON = "Cotton|Organic Cotton"

REPORTED = {
    "men's jacket": ("Men", "Jackets"),
    "womens jackets": ("Women", "Jackets"),
    "hoodie for men": ("Men", HOODIES),
    "women’s hoodie purple": ("Women", HOODIES, "Purple"),
    "black shorts men": ("Men", "Shorts", "Black"),
    "ladies shorts": ("Women", "Shorts"),
    "grey hoodie": (HOODIES, "Gray"),
    "sports bra": ("Bra",),
    "yellow tank top": (TANKS, "Yellow"),
    "mens tshirt": ("Men", "Tees"),
    "t-shirt women": ("Women", "Tees"),
    "blue tee xl": ("Tees", "Blue", "XL"),
    "leggings": ("Leggings",),
    "black leggins": ("Leggings|Tights", "Black"),
    "capri pants": ("Capri",),
    "sweat pants": ("Sweatpants",),
    "track pants men": ("Men", "Track Pants"),
    "rain jacket": ("Jackets", "Rain Coat|Rainy"),
    "windbreaker": ("Windbreaker",),
    "warm winter jacket": ("Jackets", "Wintry|Cold|Insulated"),
    "wool sweatshirt": (HOODIES, "Wool"),
    "fleece jaket": ("Jackets", "Fleece"),
    "organic cotton tee": ("Tees", "Organic Cotton"),
    "eco friendly pants": ("Pants", "Eco Friendly"),
    "full zip jacket women": ("Women", "Jackets", "Full zip"),
    "pullover hoody": (HOODIES, "Pullover"),
    "striped top": ("Tops", "Striped"),
    "red shorts size 32": ("Shorts", "Red", "32"),
    "compression shorts": ("Shorts", "Compression"),
    "mens trousers": ("Men", "Pants"),
    "orange sweat shirt": (HOODIES, "Orange"),
    "white womans tank": ("Women", TANKS, "White"),
    "green jakcet for men": ("Men", "Jackets", "Green"),
    "lightweight jacket": ("Jackets", "Lightweight"),
    "softshell": ("Soft Shell",),
    "hemp": ("Hemp",),
    "WORKOUT PANTS WOMEN": ("Women", "Pants"),
    "women sale": ("Women Sale",),
    "WJ04": ("WJ04",),
    "MP07-34-Blue": ("MP07",),
}

TUNING = {
    "women's pants": ("Women", "Pants"),
    "mens tank": ("Men", TANKS),
    "shorts for women": ("Women", "Shorts"),
    "men shorts": ("Men", "Shorts"),
    "grey pants": ("Pants", "Gray"),
    "purpel bra": ("Bra", "Purple"),
    "red hoddie": (HOODIES, "Red"),
    "swetshirt mens": ("Men", HOODIES),
    "nylon jacket": ("Jackets", "Nylon"),
    "polyster tee": ("Tees", "Polyester"),
    "cotton tank": (TANKS, COTTON),
    "green tees women": ("Women", "Tees", "Green"),
    "black jacket xs": ("Jackets", "Black", "XS"),
    "blue pants 36": ("Pants", "Blue", "36"),
    "spandex short": ("Shorts", "Spandex"),
    "color blocked hoodie": (HOODIES, "Color-Blocked"),
    "colourblocked": ("Color-Blocked",),
    "cool tech shorts": ("Shorts", "CoolTech™"),
    "tights": ("Tights|Leggings|Compression",),
    "parachute pants": ("Parachute",),
    "insulated jacket men": ("Men", "Jackets", "Insulated"),
    "a jacket for a woman": ("Women", "Jackets"),
    "brown": ("Brown",),
    "mesh top": ("Tops", "Mesh"),
    "ms04": ("MS04",),
    "WSH03 29 Gray": ("WSH03",),
}
