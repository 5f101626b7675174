"""What every report uses: the page, its style, figures and the cells of tables."""
