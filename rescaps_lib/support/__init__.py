"""What every other part needs: errors, files, hardware and progress."""
