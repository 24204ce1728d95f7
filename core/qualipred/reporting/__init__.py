"""What leaves a case: exported pictures and the PDF report."""
