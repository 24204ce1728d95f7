"""The investigator's workspace: ranked faces, the footage and the heatmap."""
