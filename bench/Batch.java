import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.time.LocalDateTime;

/** Inserts batches of events, and prints the nanoseconds of each. Arguments: URL, first id, rows, batches. */
public class Batch {
    public static void main(String[] args) throws Exception {
        long id = Long.parseLong(args[1]);
        int rows = Integer.parseInt(args[2]), batches = Integer.parseInt(args[3]);
        try (Connection connection = DriverManager.getConnection(args[0]);
             PreparedStatement insert = connection.prepareStatement(
                 "INSERT INTO events (id, happened, kind, amount, label) VALUES (?, ?, ?, ?, ?)")) {
            connection.setAutoCommit(false);
            for (int batch = 0; batch < batches; batch++) {
                for (int row = 0; row < rows; row++, id++) {
                    insert.setLong(1, id);
                    insert.setObject(2, LocalDateTime.of(2026, 1, 1, 0, 0).plusSeconds(id));
                    insert.setInt(3, (int) (id % 100));
                    insert.setBigDecimal(4, BigDecimal.valueOf(id % 99991, 2));
                    insert.setString(5, "event " + id);
                    insert.addBatch();
                }
                long start = System.nanoTime();
                insert.executeBatch();
                connection.commit();
                System.out.println(System.nanoTime() - start);
            }
        }
    }
}
