-- Which boot a receipt's times are from, and when the clock then said that boot had begun.

ALTER TABLE receipts ADD boot TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD booted INTEGER NOT NULL DEFAULT 0;
