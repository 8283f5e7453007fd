package integration

import "testing"

func TestLineageOfAGeneratedColumnAfterUpdates(t *testing.T) {
	_, admin := lineageGateway(t)
	admin.exec("CREATE TABLE lines (id int, price int, units int, worth int GENERATED ALWAYS AS (price * units) STORED)")
	admin.exec("INSERT INTO lines SELECT id, amount, shop FROM sales")
	admin.exec("UPDATE lines SET price = 7 WHERE id = 1")
	admin.gives(cellsOf("lines", "id = 1", "worth", ""), "lines.price=7 lines.units=1")
	admin.gives(cellsOf("lines", "id = 1", "worth", ", depth => 0"), "lines.price=7 sales.shop=1")
	admin.exec("UPDATE lines SET price = price + 1 WHERE id = 2")
	admin.gives(cellsOf("lines", "id = 2", "worth", ", depth => 0"), "sales.amount=20 sales.shop=1")
}

func TestLineageOfUpdatesThatShareACommit(t *testing.T) {
	_, admin := lineageGateway(t)
	admin.exec("CREATE TABLE book AS SELECT id, shop, amount FROM sales")
	admin.exec("BEGIN; UPDATE book SET amount = amount + 1, shop = shop + 1 WHERE id = 1; UPDATE book SET amount = 5 WHERE id = 2; UPDATE book SET id = 9 WHERE id = 3; COMMIT")
	admin.refuses(cellsOf("book", "id = 2", "amount", ""), "0A000")
	admin.gives(cellsOf("book", "id = 1", "shop", ", depth => 0"), "sales.shop=1")
	admin.gives(cellsOf("book", "id = 9", "amount", ", depth => 0"), "sales.amount=30")
	admin.gives(cellsOf("book", "id = 9", "id", ", depth => 0"), "none")
}

func TestALoadedRowThatEqualsADeletedOneIsNotExact(t *testing.T) {
	_, admin := lineageGateway(t)
	for _, c := range []struct{ table, changes, status string }{
		{"deleted", "DELETE FROM deleted WHERE id = 2", "exact"},
		{"loaded", "INSERT INTO loaded VALUES (9, 9)", "exact"},
		{"replaced", "DELETE FROM replaced WHERE id = 1; INSERT INTO replaced VALUES (1, 10)", "equivalent"},
		{"emptied", "TRUNCATE emptied; INSERT INTO emptied VALUES (1, 10)", "equivalent"},
	} {
		admin.exec("BEGIN; CREATE TABLE " + c.table + " AS SELECT id, amount FROM sales; " + c.changes + "; COMMIT")
		admin.gives("SELECT status FROM lineage_explain($1, (SELECT rowid FROM "+c.table+" WHERE id = 1), 'amount')", c.status, c.table)
	}
}

func TestANewColumnInheritsNoEdgesByItsName(t *testing.T) {
	_, admin := lineageGateway(t)
	admin.exec("CREATE TABLE middle AS SELECT id, amount FROM sales")
	admin.exec("CREATE TABLE total AS SELECT sum(amount) AS v FROM middle")
	admin.exec("ALTER TABLE middle DROP amount; ALTER TABLE middle ADD amount int")
	admin.gives("SELECT count(*) FROM lineage_columns('middle', 'amount')", "0")
	admin.gives("SELECT count(*) FROM lineage_columns('middle', 'amount', direction => 'downstream')", "0")
	admin.gives("SELECT string_agg(source, ' ' ORDER BY distance) FROM lineage_columns('total', 'v')", "public.middle public.sales")
}

func TestEdgesOfAnUncommittedStepAreRefused(t *testing.T) {
	_, admin := lineageGateway(t)
	admin.exec("BEGIN; CREATE TABLE fresh AS SELECT amount FROM sales")
	admin.refuses("SELECT * FROM lineage_tables('fresh')", "25001")
}

func TestACaptureOfThePastIsUnsupported(t *testing.T) {
	_, admin := lineageGateway(t)
	then := admin.exec("SELECT lake_current_snapshot()")
	admin.exec("UPDATE sales SET amount = 0")
	admin.exec("SET lakegate.as_of = " + then)
	name := admin.exec("SELECT lineage_capture('SELECT sum(amount) AS v FROM sales WHERE shop = 1')")
	admin.gives("SELECT value, status FROM lineage_explain($1, 0, 'v')", "30|unsupported", name)
}
