page: Page %page% of the catalogue
order: Order now
stars: One star|%count% stars
