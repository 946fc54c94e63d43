-- A load for the H2 database: bulk inserts, indexes, joins, grouping and updates.
CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40), region INT);
CREATE TABLE purchase (id INT PRIMARY KEY, customer INT, amount DECIMAL(12, 2), note VARCHAR(60));
INSERT INTO customer SELECT x, 'customer ' || x, MOD(x * 7, 50) FROM SYSTEM_RANGE(1, 50000);
INSERT INTO purchase
    SELECT x, 1 + MOD(x * 31, 50000), MOD(x * 13, 10000) / 100.0, 'order ' || MOD(x * 17, 9973)
    FROM SYSTEM_RANGE(1, 200000);
CREATE INDEX by_customer ON purchase (customer);
CREATE INDEX by_note ON purchase (note);
SELECT region, COUNT(*), SUM(amount) FROM customer JOIN purchase ON customer.id = purchase.customer
    GROUP BY region ORDER BY 3 DESC LIMIT 3;
UPDATE purchase SET amount = amount * 1.1 WHERE MOD(customer, 3) = 0;
DELETE FROM purchase WHERE note LIKE 'order 1%';
SELECT note, AVG(amount) FROM purchase GROUP BY note ORDER BY 2 DESC, 1 LIMIT 3;
