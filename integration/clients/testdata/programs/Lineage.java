import java.sql.*;

/** Pages through the seed cells behind a mart's cell, often enough for the driver to prepare the statement and go binary. */
public class Lineage {
    public static void main(String[] args) throws SQLException {
        String url = "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT") + "/" + System.getenv("PGDATABASE");
        try (Connection conn = DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"));
             PreparedStatement page = conn.prepareStatement("SELECT source, column_name, value, total FROM "
                 + "lineage_cells(?, (SELECT rowid FROM acme.mart WHERE region = ?), ?, depth => ?, skip => ?, take => 1)")) {
            conn.setAutoCommit(false);
            page.setString(1, "acme.mart");
            page.setString(2, "north");
            page.setString(3, "cents");
            page.setInt(4, 0);
            for (long skip = 0; skip < 8; skip++) {
                page.setLong(5, skip);
                try (ResultSet rows = page.executeQuery()) {
                    while (rows.next()) {
                        System.out.println(rows.getString(1) + "|" + rows.getString(2) + "|" + rows.getString(3) + "|" + rows.getLong(4));
                    }
                }
            }
        }
    }
}
