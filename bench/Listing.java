import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Lists a schema's tables and their columns. Arguments: URL, runs, and how to ask. */
public class Listing {
    static long rows, digest;

    /** Prints a line for each run: its nanoseconds, the number of rows, and a digest of them. */
    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection(args[0])) {
            DatabaseMetaData meta = connection.getMetaData();
            boolean together = args[2].equals("together");
            for (int run = Integer.parseInt(args[1]); run > 0; run--) {
                rows = digest = 0;
                long start = System.nanoTime();
                try (ResultSet tables = meta.getTables(null, "listed", "%", new String[] {"TABLE"})) {
                    while (tables.next()) {
                        note(tables, "TABLE_NAME");
                        if (!together) {
                            columns(meta, tables.getString("TABLE_NAME"));
                        }
                    }
                }
                if (together) {
                    columns(meta, "%");
                }
                System.out.println((System.nanoTime() - start) + " " + rows + " " + digest);
            }
        }
    }

    static void columns(DatabaseMetaData meta, String table) throws SQLException {
        try (ResultSet columns = meta.getColumns(null, "listed", table, "%")) {
            while (columns.next()) {
                note(columns, "TABLE_NAME", "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "IS_NULLABLE", "COLUMN_DEF", "ORDINAL_POSITION");
            }
        }
    }

    static void note(ResultSet row, String... columns) throws SQLException {
        rows++;
        for (String column : columns) {
            digest = 31 * digest + String.valueOf(row.getString(column)).hashCode();
        }
    }
}
