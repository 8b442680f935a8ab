"""What the network and the reference algorithms share: edges, regions, poses, detections and scoring."""
