"""What all pages and API routes share: frame, forms, filters, paging, charts and errors."""
