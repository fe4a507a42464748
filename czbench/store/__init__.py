"""Result records and the folder that holds them."""
