"""A shop: its product feeds as a source of items, its storefront, and its search log."""
