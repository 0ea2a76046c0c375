def test_a_build_repairs_a_damaged_page_and_draws_the_largest_floats(book, results):
    book.ingest(results({"a": 1.7e308}), results({"a": -1.7e308}))
    page = next(book.build("html").parent.glob("runs/?????????*.html"))
    whole = page.read_bytes()
    page.write_bytes(whole[:99])
    book.build("html")
    assert page.read_bytes() == whole
