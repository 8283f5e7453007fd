import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.PGConnection;

public class Jdbc {
    interface Step {
        void run(Connection conn) throws Exception;
    }

    static boolean failed;

    public static void main(String[] args) {
        run("session", Jdbc::session);
        run("values", Jdbc::values);
        run("fetch size", Jdbc::fetchSize);
        run("batches", Jdbc::batches);
        run("generated keys", Jdbc::generatedKeys);
        run("savepoints", Jdbc::savepoints);
        run("prepared statement after ALTER", Jdbc::preparedAfterAlter);
        run("updatable result", Jdbc::updatableResult);
        run("copy", Jdbc::copy);
        run("timeout", Jdbc::timeout);
        run("result metadata", Jdbc::resultMetadata);
        run("tables", Jdbc::tables);
        run("keys", Jdbc::keys);
        run("privileges", Jdbc::privileges);
        run("types and functions", Jdbc::typesAndFunctions);
        System.exit(failed ? 1 : 0);
    }

    static void run(String name, Step step) {
        System.out.println("# " + name);
        var env = System.getenv();
        var url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        try (var conn = DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"))) {
            step.run(conn);
        } catch (Exception e) {
            failed = true;
            System.err.println(name + ": " + e);
            Arrays.stream(e.getStackTrace()).filter(at -> at.getClassName().matches("Jdbc|.*MetaData")).forEach(System.err::println);
        }
    }

    static void show(Object... values) {
        System.out.println(Arrays.deepToString(values));
    }

    static void showRows(ResultSet rows) throws SQLException {
        while (rows.next()) {
            var row = new Object[rows.getMetaData().getColumnCount()];
            for (int i = 0; i < row.length; i++) {
                row[i] = rows.getObject(i + 1);
                if (row[i] instanceof Array array) row[i] = array.getArray();
            }
            show(row);
        }
    }

    static void execute(Connection conn, String sql) throws SQLException {
        var statement = conn.createStatement();
        if (statement.execute(sql)) showRows(statement.getResultSet());
    }

    static void session(Connection conn) throws SQLException {
        var meta = conn.getMetaData();
        show(meta.getDatabaseProductName(), meta.getDatabaseMajorVersion(), meta.getUserName(), meta.getMaxColumnNameLength());
        show(conn.getCatalog(), conn.getSchema(), conn.isValid(0), conn.getTransactionIsolation(), meta.getDefaultTransactionIsolation());
        conn.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        conn.setSchema("public");
        conn.setClientInfo("ApplicationName", "reports");
        conn.setAutoCommit(false);
        conn.setReadOnly(true);
        show(conn.getTransactionIsolation(), conn.getSchema(), conn.getClientInfo("ApplicationName"));
        execute(conn, "SHOW transaction_read_only");
    }

    static void values(Connection conn) throws SQLException {
        execute(conn, """
            CREATE TABLE samples (a boolean, b smallint, c int, d bigint, e real, f float8, g numeric(20,4), h text, i bytea,
                j date, k time, l timestamp, m timestamptz, n uuid, o int[], p text[], q timestamp, r jsonb)""");
        Object[] row = {true, (short) -1, 2, Long.MIN_VALUE, 1.5f, -2.5e-300, new BigDecimal("-1234567890123456.7890"), "it's 日本語",
            new byte[] {0, -1}, LocalDate.of(1999, 12, 31), LocalTime.of(23, 59, 59), LocalDateTime.of(2024, 2, 29, 1, 2, 3, 456789000),
            OffsetDateTime.parse("1969-07-20T20:17:00+05:30"), new UUID(1, 2), new int[] {1, 2},
            conn.createArrayOf("text", new String[] {"a,b", null}), Timestamp.valueOf("2001-02-03 04:05:06.7"), "{\"a\": 1}"};
        var insert = conn.prepareStatement("INSERT INTO samples VALUES (" + "?, ".repeat(row.length - 1) + "?::jsonb)");
        for (var sent : List.of(row, new Object[row.length])) {
            for (int i = 0; i < sent.length; i++) insert.setObject(i + 1, sent[i]);
            insert.executeUpdate();
        }
        // From its fifth use a statement is named, and after that its results are binary.
        var select = conn.prepareStatement("SELECT * FROM samples ORDER BY a");
        for (int use = 0; use < 7; use++) showRows(select.executeQuery());
    }

    static void fetchSize(Connection conn) throws SQLException {
        conn.setAutoCommit(false);
        var statement = conn.prepareStatement("SELECT id, total FROM orders WHERE id > ? ORDER BY id, total");
        statement.setInt(1, 0);
        statement.setFetchSize(1024);
        var rows = statement.executeQuery();
        int count = 0;
        while (rows.next()) {
            if (count++ % 1000 == 0) {
                show(rows.getLong(1), rows.getBigDecimal(2));
                execute(conn, "SELECT count(*) FROM customers");
            }
        }
        show(count);
        statement.setMaxRows(2);
        showRows(statement.executeQuery());
    }

    static void batches(Connection conn) throws SQLException {
        execute(conn, "CREATE TABLE numbers (n int PRIMARY KEY, word text)");
        var insert = conn.prepareStatement("INSERT INTO numbers VALUES (?, ?)");
        for (int[] batch : new int[][] {{1, 2, 3, 4, 5, 6, 7, 8}, {9, 1, 10}}) {
            for (int n : batch) {
                insert.setInt(1, n);
                insert.setString(2, "word " + n);
                insert.addBatch();
            }
            try {
                show(insert.executeBatch());
            } catch (BatchUpdateException e) {
                show(e.getSQLState(), e.getUpdateCounts());
            }
        }
        var mixed = conn.createStatement();
        mixed.addBatch("UPDATE numbers SET word = NULL WHERE n > 5");
        mixed.addBatch("DELETE FROM numbers WHERE n < 3");
        show(mixed.executeBatch());
        execute(conn, "SELECT count(*), count(word) FROM numbers");
    }

    static void generatedKeys(Connection conn) throws SQLException {
        execute(conn, "CREATE TABLE tags (id bigserial PRIMARY KEY, name text NOT NULL, uses int DEFAULT 0)");
        var statement = conn.createStatement();
        statement.executeUpdate("INSERT INTO tags (name) VALUES ('a'), ('b')", Statement.RETURN_GENERATED_KEYS);
        showRows(statement.getGeneratedKeys());
        var insert = conn.prepareStatement("INSERT INTO tags (name) VALUES (?)", new String[] {"id"});
        for (var name : List.of("c", "d")) {
            insert.setString(1, name);
            insert.addBatch();
        }
        insert.executeBatch();
        showRows(insert.getGeneratedKeys());
    }

    static void savepoints(Connection conn) throws SQLException {
        conn.setAutoCommit(false);
        execute(conn, "INSERT INTO orders (tenant_id, id, customer_id) VALUES ('acme', 9001, 1)");
        var mark = conn.setSavepoint();
        try {
            execute(conn, "INSERT INTO orders (tenant_id, id, customer_id) VALUES ('acme', 9002, 99)");
        } catch (SQLException e) {
            show(e.getSQLState());
            conn.rollback(mark);
        }
        conn.commit();
        execute(conn, "SELECT id, total FROM orders WHERE id > 9000");
    }

    static void preparedAfterAlter(Connection conn) throws SQLException {
        execute(conn, "CREATE TABLE grows AS SELECT 1 AS a");
        var select = conn.prepareStatement("SELECT * FROM grows");
        for (int use = 0; use < 6; use++) select.executeQuery().close();
        execute(conn, "ALTER TABLE grows ADD b text DEFAULT 'new'");
        showRows(select.executeQuery());
    }

    static void updatableResult(Connection conn) throws SQLException {
        var rows = conn.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE).executeQuery("SELECT id, name FROM tags ORDER BY id");
        rows.last();
        rows.updateString("name", "last");
        rows.updateRow();
        rows.first();
        rows.deleteRow();
        execute(conn, "SELECT * FROM tags ORDER BY id");
    }

    static void copy(Connection conn) throws Exception {
        var copier = conn.unwrap(PGConnection.class).getCopyAPI();
        execute(conn, "CREATE TABLE lines (id int, body text)");
        var out = new StringWriter();
        show(copier.copyIn("COPY lines FROM STDIN CSV", new StringReader("1,\"a,b\"\n2,\n")));
        show(copier.copyOut("COPY (SELECT * FROM lines ORDER BY id) TO STDOUT", out), out);
    }

    static void timeout(Connection conn) throws SQLException {
        var statement = conn.createStatement();
        statement.setQueryTimeout(1);
        try {
            statement.execute("SELECT pg_sleep(200)");
        } catch (SQLException e) {
            show(e.getSQLState(), conn.isValid(0));
        }
    }

    static void resultMetadata(Connection conn) throws SQLException {
        var select = conn.prepareStatement("SELECT t.id AS key, o.total, o.note, o.id + 1 FROM tags t, orders o WHERE o.placed > ? AND t.name = ?");
        var columns = select.getMetaData();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            show(columns.getColumnLabel(i), columns.getTableName(i), columns.getColumnTypeName(i), columns.getPrecision(i),
                columns.getScale(i), columns.isNullable(i), columns.isAutoIncrement(i));
        }
        show(select.getParameterMetaData().getParameterTypeName(1), select.getParameterMetaData().getParameterTypeName(2));
    }

    static void tables(Connection conn) throws SQLException {
        var meta = conn.getMetaData();
        showRows(meta.getSchemas());
        showRows(meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW", "SEQUENCE", "INDEX"}));
        for (var table : List.of("orders", "revenue", "samples", "tags", "plans")) showRows(meta.getColumns(null, null, table, "%"));
        var catalogs = meta.getCatalogs();
        while (catalogs.next()) {
            if (catalogs.getString(1).equals(conn.getCatalog())) show("the current catalog is listed");
        }
    }

    static void keys(Connection conn) throws SQLException {
        var meta = conn.getMetaData();
        showRows(meta.getPrimaryKeys(null, "public", "orders"));
        showRows(meta.getImportedKeys(null, "public", "orders"));
        showRows(meta.getExportedKeys(null, "public", "countries"));
        showRows(meta.getBestRowIdentifier(null, "public", "orders", DatabaseMetaData.bestRowSession, false));
        var indexes = meta.getIndexInfo(null, "public", "orders", false, true);
        while (indexes.next()) show(indexes.getString("INDEX_NAME"), indexes.getBoolean("NON_UNIQUE"), indexes.getString("COLUMN_NAME"), indexes.getString("ASC_OR_DESC"));
    }

    static void privileges(Connection conn) throws SQLException {
        var grants = conn.getMetaData().getTablePrivileges(null, "public", "orders");
        while (grants.next()) {
            if (grants.getString("GRANTEE").equals("acme")) show(grants.getString("PRIVILEGE"), grants.getString("IS_GRANTABLE"));
        }
    }

    static void typesAndFunctions(Connection conn) throws SQLException {
        var meta = conn.getMetaData();
        var types = new TreeMap<String, Integer>();
        for (var rows = meta.getTypeInfo(); rows.next(); ) types.put(rows.getString("TYPE_NAME"), rows.getInt("DATA_TYPE"));
        show(types.get("int4"), types.get("numeric"), types.get("_text"), types.get("timestamptz"), meta.getSQLKeywords().contains("ilike"));
        showRows(meta.getUDTs(null, "public", "%", new int[] {Types.DISTINCT}));
        showRows(meta.getProcedures(null, "public", "%"));
        var functions = meta.getFunctions(null, "pg_catalog", "initcap");
        while (functions.next()) show(functions.getString("SPECIFIC_NAME"), functions.getInt("FUNCTION_TYPE"));
    }
}
